"""What a run asks the model, and how its answer is read. Writes nothing."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

from artifacts.content import Proposal
from artifacts.refs import Citations
from artifacts.shapes import Shape, Storable
from dream import prompts
from dream.errors import InvalidOutput
from dream.gateway import Question
from dream.inquiry import Inquiry, Written, draft_schema, object_schema, read_draft
from dream.runs.evidence import Resolved
from dream.runs.request import Budget, Operation

Outcome = Literal["proposed", "no_change", "needs_evidence"]

MAX_REASON_LENGTH = 2000
INSTRUCTIONS = {
    Operation.REFINE_EXPERIENCE: prompts.REFINE_EXPERIENCE,
    Operation.DERIVE_SKILL: prompts.DERIVE_SKILL,
}


@dataclass(frozen=True)
class Verdict:
    """The model's answer. It has a proposal and citations exactly when the outcome is "proposed"."""

    outcome: Outcome
    reason: str
    proposal: Proposal | None = None
    citations: Citations | None = None


class _Answer(Shape):
    reason: Storable
    outcome: Outcome
    proposals: list[Written]


def inquire(resolved: Resolved, budget: Budget, *, guidance: str = "") -> Inquiry[Verdict]:
    """`guidance` adds to the instructions, so it must be our own words and never evidence."""
    operation = resolved.request.operation
    schema = object_schema(
        reason={"type": "string", "description": "Why this outcome, in a sentence or two."},
        outcome={"type": "string", "enum": list(get_args(Outcome))},
        proposals={
            "type": "array",
            "items": draft_schema(operation.writes, resolved.briefing),
            "maxItems": 1,
        },
    )
    question = Question(
        f"{INSTRUCTIONS[operation]}\n\n{guidance}".rstrip(),
        resolved.briefing.message(),
        schema,
        max_output_tokens=budget.max_output_tokens,
        timeout_seconds=budget.timeout_seconds,
    )
    return Inquiry(question, partial(_parse, resolved))


def _parse(resolved: Resolved, text: str) -> Verdict:
    answer = _Answer.model_validate_json(text)
    if len(answer.proposals) != (1 if answer.outcome == "proposed" else 0):
        raise InvalidOutput(f'The model answered "{answer.outcome}" with {len(answer.proposals)} proposals.')
    reason = answer.reason.strip()[:MAX_REASON_LENGTH]
    if not answer.proposals:
        return Verdict(answer.outcome, reason)

    draft = read_draft(resolved.request.operation.writes, resolved.briefing, answer.proposals[0])
    target = resolved.selected.target
    if target and target.value == draft.proposal:
        return Verdict("no_change", "The model proposed the target again, word for word.")
    # The whole selection is cited whatever the model picks, so that it cannot hide contrary evidence.
    selected = resolved.selected.citations
    sources = list(dict.fromkeys([*selected.source_refs, *draft.citations.source_refs]))
    return Verdict("proposed", reason, draft.proposal, selected.model_copy(update={"source_refs": sources}))
