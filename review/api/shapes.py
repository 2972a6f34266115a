"""A Candidate as existing clients expect it. They refuse unknown fields, so add none here."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel

from artifacts.access import Access
from artifacts.api.content import ExperienceOut, SkillOut, content_out
from artifacts.refs import ArtifactRef, SourceRef
from review.models import Candidate, CandidateVersion, Status
from review.origins import ORIGINS


class Permissions(BaseModel):
    can_revise: bool
    can_approve: bool
    can_reject: bool


class CandidateOut(BaseModel):
    candidate_id: str
    candidate_kind: Literal["artifact"]
    version: int
    family: str
    status: Status
    proposal: ExperienceOut | SkillOut
    source_refs: list[SourceRef]
    artifact_refs: list[ArtifactRef]
    target: ArtifactRef | None
    reason: str | None
    result_artifact: ArtifactRef | None
    decision_reason: str | None
    permissions: Permissions
    audit: dict[str, Any] | None

    @classmethod
    def of(cls, access: Access, candidate: Candidate) -> Self:
        return cls.many(access, [candidate])[0]

    @classmethod
    def many(cls, access: Access, candidates: Sequence[Candidate]) -> list[Self]:
        audits = _audits(candidates)
        return [cls._at(access, each, each.current, audits.get(each.pk)) for each in candidates]

    @classmethod
    def history(cls, access: Access, candidate: Candidate) -> list[Self]:
        audit = _audits([candidate]).get(candidate.pk)
        return [
            cls._at(access, candidate, version, audit) for version in candidate.versions.order_by("number")
        ]

    @classmethod
    def _at(
        cls, access: Access, candidate: Candidate, version: CandidateVersion, audit: dict[str, Any] | None
    ) -> Self:
        # A decision belongs to the last version; the ones before it were superseded while pending.
        is_current = version.pk == candidate.current_id
        can_decide = is_current and candidate.is_pending and access.can_decide
        return cls(
            candidate_id=candidate.pk,
            candidate_kind="artifact",
            version=version.number,
            family=candidate.family,
            status=candidate.status if is_current else Status.PENDING,
            proposal=content_out(version.family, version.proposal),
            source_refs=version.source_refs,
            artifact_refs=version.artifact_refs,
            target=candidate.target_ref,
            reason=version.reason or None,
            result_artifact=candidate.result_ref if is_current else None,
            decision_reason=(candidate.decision_reason or None) if is_current else None,
            permissions=Permissions(can_revise=can_decide, can_approve=can_decide, can_reject=can_decide),
            audit=audit,
        )


def _audits(candidates: Sequence[Candidate]) -> dict[str, dict[str, Any]]:
    audits = {}
    for key, origin in ORIGINS.items():
        if origin.audits and (matching := [each for each in candidates if each.origin == key]):
            audits.update(origin.audits(matching))
    return audits
