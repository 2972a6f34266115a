"""What each shadow action adds to Dream's instructions. Only our own words: never evidence or an answer."""

from evaluation.records import Observation
from evaluation.vocabulary import Action, Validator

NARROW = """\
Bound the situation. Say exactly when the lesson applies and when it does not, and claim no more than the
tasks show."""

REPAIRS = {
    Validator.SCHEMA: "It was not in the form asked for. Give exactly the fields named, none of them empty.",
    Validator.EVIDENCE: "It cited no evidence, or an id that was not given.",
    Validator.SCOPE: "It named a record from outside the evidence.",
    Validator.TARGET: "It was not a replacement of the target.",
    Validator.LINEAGE: "It could not be traced to the tasks behind it.",
    Validator.DUPLICATION: "It repeated an Experience that already exists. Add something, or change nothing.",
    Validator.CONFLICT: "It hid a failure, or contradicted an Experience that it did not replace.",
    Validator.BUDGET: "It was too long.",
    Validator.FABRICATION: "It claimed a command, path, name, success or approval that the evidence lacks.",
}


def guidance_for(action: Action, observation: Observation) -> str:
    if action is Action.REPAIR:
        faults = [f"- {REPAIRS[kind]}" for kind in observation.attempts[-1].failed_validators]
        return "\n".join(["An earlier answer was refused. Avoid its faults:", *faults])
    return NARROW if action is Action.NARROW else ""
