"""Where Candidates come from. Higher apps register theirs in `AppConfig.ready()`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from artifacts.evidence import Evidence
from review.models import Candidate


@dataclass(frozen=True)
class Origin:
    label: str
    # The page that tells how a Candidate came about.
    url: Callable[[Candidate], str] | None = None
    # The `audit` field of the API's Candidate shape: from origin ids, to audits by Candidate id.
    audits: Callable[[Sequence[str]], dict[str, dict[str, Any]]] | None = None
    # Refuses evidence that a Candidate of this origin could not have been proposed with.
    require_lineage: Callable[[Candidate, Evidence], None] | None = None


ORIGINS: dict[str, Origin] = {"manual": Origin("Proposed"), "sample": Origin("Sample")}


def register_origin(key: str, origin: Origin) -> None:
    ORIGINS[key] = origin


def origin_of(candidate: Candidate) -> Origin:
    return ORIGINS.get(candidate.origin) or Origin(candidate.origin.capitalize())
