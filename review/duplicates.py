"""Candidates that say nearly the same as another, whatever was decided about them."""

from dataclasses import dataclass

from review.models import Candidate


@dataclass(frozen=True)
class Duplicate:
    candidate: Candidate
    similarity: float


def near_duplicates(candidate: Candidate) -> list[Duplicate]:
    same = candidate.scope.candidates.filter(fingerprint=candidate.fingerprint).exclude(pk=candidate.pk)
    return [
        Duplicate(other, 1.0)
        for other in same.select_related("current", "decided_by", "result__artifact")[:3]
    ]
