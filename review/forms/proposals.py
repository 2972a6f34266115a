"""A form for each family, with its evidence."""

from functools import cached_property
from typing import Any, ClassVar

from django import forms

from artifacts.access import Access
from artifacts.actions.sources import capture
from artifacts.content import Experience, Family, Proposal, Skill
from artifacts.digests import digest_text
from artifacts.evidence import Evidence
from artifacts.forms import MultilineField, ShapeForm
from artifacts.refs import MAX_REFERENCES
from artifacts.shapes import Shape
from review.forms.evidence import EvidenceForm, offer_evidence


def _described(shape: type[Shape], name: str, **options: Any) -> MultilineField:
    return MultilineField(help_text=shape.model_fields[name].description or "", **options)


class ProposalForm(EvidenceForm, ShapeForm):
    shape: ClassVar[type[Proposal]]
    proposal: Proposal

    account = MultilineField(
        label="Your own evidence",
        help_text="What you saw, or the documentation that you rely on. It is stored as a Source and cited.",
        max_length=200_000,
        required=False,
    )
    reason = forms.CharField(label="Note for reviewers", max_length=2000, required=False)

    def __init__(self, access: Access, data: Any, *, start: Proposal | None, evidence: Evidence):
        super().__init__(data, initial=start.texts() if start else None)
        self.access, self.start, self.first_evidence = access, start, evidence

    @property
    def content_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.shape.model_fields if name in self.fields]

    @cached_property
    def evidence(self) -> Evidence:
        first = self.first_evidence
        return self.ticked(self.access.scope, first.target) if self.is_bound else first

    @property
    def offered(self) -> Evidence:
        return offer_evidence(self.access.scope, "", besides=self.evidence)

    def clean(self) -> None:
        if proposal := self.build(self.shape, **self.content()):
            self.proposal = proposal
        cited = (
            len(self.evidence.sources) + len(self.evidence.revisions) + bool(self.cleaned_data.get("account"))
        )
        if not 1 <= cited <= MAX_REFERENCES:
            self.add_error("sources", f"Cite 1 to {MAX_REFERENCES} pieces of evidence, or write your own.")

    def content(self) -> dict[str, Any]:
        return {field.name: self.cleaned_data.get(field.name) or None for field in self.content_fields}

    def save_evidence(self) -> Evidence:
        """The evidence, with the person's own account stored as a Source."""
        sources = self.evidence.sources
        if account := self.cleaned_data["account"]:
            # Keyed by content, so that sending the form again stores nothing more.
            key = f"account-{digest_text(account)[-16:]}"
            sources = [*sources, capture(self.access, key, account, metadata={"origin": "browser"})]
        return Evidence(sources, self.evidence.revisions, self.evidence.target)


class ExperienceForm(ProposalForm):
    shape = Experience

    situation = _described(Experience, "situation")
    action = _described(Experience, "action")
    outcome = _described(Experience, "outcome")
    lesson = _described(Experience, "lesson")


class SkillForm(ProposalForm):
    shape = Skill

    name = forms.CharField(help_text=Skill.model_fields["name"].description or "")
    description = _described(Skill, "description")
    instructions = _described(
        Skill, "instructions", widget=forms.Textarea(attrs={"class": "code"}), strip=False
    )
    validation = MultilineField(help_text="Observable results that show it worked, one on each line.")
    license = forms.CharField(required=False)
    compatibility = forms.CharField(required=False)
    metadata = MultilineField(required=False, help_text="One “key: value” on each line.")

    def content(self) -> dict[str, Any]:
        metadata = (line.partition(":") for line in self._lines("metadata"))
        values = super().content() | {
            "description": " ".join(self._lines("description")),
            "validation": self._lines("validation"),
            "metadata": {key.strip(): value.strip() for key, _, value in metadata},
        }
        # An item may itself hold a line break; one that nobody edited must not be split.
        untouched = {"description", "validation", "metadata"} - {*self.changed_data}
        return values | (self.start.model_dump(include=untouched) if self.start else {})

    def _lines(self, field: str) -> list[str]:
        return [line.strip() for line in self.cleaned_data.get(field, "").split("\n") if line.strip()]


PROPOSAL_FORMS: dict[str, type[ProposalForm]] = {Family.EXPERIENCE: ExperienceForm, Family.SKILL: SkillForm}
