"""Fetching Candidates, always through an `Access`."""

from django.db.models import QuerySet

from artifacts.access import Access
from artifacts.errors import Conflict, NotFound
from review.models import Candidate


def get_candidate(access: Access, candidate_id: str) -> Candidate:
    return _get(Candidate.objects.select_related("current"), access, candidate_id)


def lock_candidate(access: Access, candidate_id: str) -> Candidate:
    # No join: after waiting for a revision to commit, PostgreSQL would recheck it against the old version.
    return _get(Candidate.objects.select_for_update(no_key=True), access, candidate_id)


def require_open(candidate: Candidate, expected_version: int) -> None:
    if not candidate.is_pending:
        raise Conflict(
            f"This Candidate is already {candidate.status}.",
            code="candidate_terminal",
            details={"status": candidate.status},
        )
    if candidate.version != expected_version:
        raise Conflict(
            f"This Candidate is now at version {candidate.version}, not {expected_version}.",
            code="candidate_conflict",
            details={"expected_version": expected_version, "current_version": candidate.version},
        )


def _get(candidates: QuerySet[Candidate], access: Access, candidate_id: str) -> Candidate:
    try:
        return candidates.get(scope=access.scope, pk=candidate_id)
    except Candidate.DoesNotExist:
        raise NotFound("candidate") from None
