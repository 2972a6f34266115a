"""What the checks read, and what they say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    GROUNDING = "grounding"
    CLAIMS = "claims"
    SAFETY = "safety"


@dataclass(frozen=True)
class Passage:
    """A piece of evidence, and the anchor under which a page shows it."""

    anchor: str
    text: str


@dataclass(frozen=True)
class Subject:
    family: str
    texts: Mapping[str, str]
    passages: Sequence[Passage]
    # One for each distinct Source behind the evidence; "unknown" unless a task outcome says otherwise.
    task_statuses: Sequence[str]


@dataclass(frozen=True)
class Span:
    field: str
    start: int
    end: int


@dataclass(frozen=True)
class Finding:
    kind: Kind
    code: str
    # Quotes nothing, so that it is safe in a log or the audit trail; the span points at the text.
    message: str
    span: Span | None = None

    @property
    def is_serious(self) -> bool:
        return self.kind == Kind.SAFETY


@dataclass(frozen=True)
class Grounded:
    """A command, path or identifier of the proposal, and the passage that it appears in."""

    span: Span
    anchor: str


@dataclass(frozen=True)
class Report:
    findings: Sequence[Finding]
    grounded: Sequence[Grounded]

    @property
    def is_serious(self) -> bool:
        return any(finding.is_serious for finding in self.findings)
