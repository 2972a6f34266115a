"""Turning a Skill's failed uses into a proposed replacement."""

from django.conf import settings
from pydantic import ValidationError

from artifacts.access import Access, Permission
from artifacts.digests import canonical_json
from artifacts.errors import InvalidRequest
from artifacts.evidence import Evidence, resolve_sources
from artifacts.models import Revision, Source
from artifacts.models.usage import FAILED
from artifacts.refs import MAX_REFERENCES, SourceRef
from artifacts.usage import UsageReport
from dream.actions.generation import generate_skill
from dream.models import Job

# Each failure may bring its task, and the target takes one reference.
MAX_FAILURES = (MAX_REFERENCES - 1) // 2


def revise_from_failures(access: Access, revision: Revision) -> Job:
    """Ask the model for a replacement, citing the newest failures and as many of their tasks as fit."""
    access.require(Permission.CONTRIBUTE)
    failed = access.scope.sources.filter(skill_use__in=revision.uses.filter(FAILED), body__isnull=False)
    uses = list(failed.select_related("body").order_by("-position")[:MAX_FAILURES])
    if not uses:
        raise InvalidRequest("revision", "No failed use of this Revision is on record.", reason="no_failures")

    room = settings.GENERATION_EVIDENCE_BYTES - _size(revision.content) - sum(_size(u.text) for u in uses)
    tasks = []
    for task in resolve_sources(access.scope, list(filter(None, map(_task_of, uses))), bodies=True):
        if not task.is_erased and (size := _size(task.text)) <= room:
            tasks.append(task)
            room -= size
    return generate_skill(access, "usage", Evidence([*tasks, *uses], [revision], target=revision).citations)


def _task_of(use: Source) -> SourceRef | None:
    try:
        return UsageReport.model_validate_json(use.text).task_source
    except ValidationError:  # Masking a secret can leave a report that no longer validates.
        return None


def _size(content: object) -> int:
    """No less than the content takes in a briefing, with its id and kind."""
    return len(canonical_json(content).encode()) + 100
