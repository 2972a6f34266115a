"""Automatic generation: read each scope's task outcomes in order, one window at a time."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from artifacts.access import Access
from artifacts.content import Family
from artifacts.errors import Refusal
from artifacts.evidence import Evidence, resolve_evidence
from artifacts.models import Scope, Source
from artifacts.refs import MAX_REFERENCES, Citations
from dream import gateway, prompts
from dream.actions import jobs
from dream.briefing import brief_leading, require_readable
from dream.errors import BudgetExceeded, InvalidOutput
from dream.inquiry import Draft, Inquiry, ask_for_drafts
from dream.kinds import JobKind, Result
from dream.models import INCUBATION, Cursor, Job
from review.actions import propose

WINDOW = MAX_REFERENCES
MAX_PROPOSALS = 8
FIRST_BACKOFF = timedelta(seconds=15)
MAX_BACKOFF = timedelta(hours=1)
EXCERPT_NOTE = "This Source is larger than the evidence budget, so the model read only its start and end."


def start_due_windows() -> list[Job]:
    if not gateway.is_configured():
        return []
    unread = _readable_tasks().filter(scope=OuterRef("pk"), position__gt=OuterRef("read_up_to"))
    # Samples are there to be reviewed, not to run up a bill.
    scopes = (
        Scope.objects.filter(is_sample=False)
        .annotate(read_up_to=Coalesce("cursor__position", 0))
        .filter(Exists(unread))
    )
    return [job for scope in scopes if (job := start_window(scope))]


@transaction.atomic
def start_window(scope: Scope) -> Job | None:
    """Queue the scope's next window, if it is full or the scope has gone quiet."""
    cursor, _ = Cursor.objects.select_for_update().get_or_create(scope=scope)
    if cursor.retry_at and cursor.retry_at > timezone.now():
        return None
    if Job.objects.unfinished().filter(scope=scope, kind=INCUBATION).exists():
        return None
    limit = cursor.window_limit or WINDOW
    unread = _readable_tasks().filter(scope=scope, position__gt=cursor.position).order_by("position")[:limit]
    if not _is_due(list(unread), limit):
        return None
    briefing = brief_leading(unread.select_related("body"), settings.GENERATION_EVIDENCE_BYTES)
    return jobs.submit(Access.system(scope), INCUBATION, briefing.cite(list(briefing.items)))


class Incubation(JobKind[list[Draft]]):
    """Its request is the window, as citations in the order of their positions."""

    name = INCUBATION

    def prepare(self, access: Access) -> Inquiry[list[Draft]]:
        sources = self._window().sources
        briefing = brief_leading(sources, settings.GENERATION_EVIDENCE_BYTES)
        if len(briefing.items) < len(sources):
            raise BudgetExceeded("The evidence budget was lowered after this window was chosen.")
        return ask_for_drafts(Family.EXPERIENCE, briefing, prompts.INCUBATE, at_most=MAX_PROPOSALS)

    def commit(self, access: Access, answer: list[Draft]) -> Result:
        Cursor.objects.filter(scope=access.scope).update(
            position=self._window().sources[-1].position, failures=0, retry_at=None, window_limit=None
        )
        return Result.of(
            [
                propose(
                    access,
                    draft.proposal,
                    draft.citations,
                    reason=EXCERPT_NOTE if draft.from_excerpt else None,
                    origin=self.name,
                    origin_id=self.job.pk,
                )
                for draft in answer
            ]
        )

    def failed(self, error: Refusal) -> None:
        cursor = Cursor.objects.select_for_update().get(scope=self.job.scope)
        cursor.retry_at = timezone.now() + min(FIRST_BACKOFF * 2 ** min(cursor.failures, 16), MAX_BACKOFF)
        cursor.failures += 1
        if isinstance(error, BudgetExceeded | InvalidOutput):
            # The same window would probably fail the same way; half of it may not.
            cursor.window_limit = max(len(self.job.request["source_refs"]) // 2, 1)
        cursor.save()

    def _window(self) -> Evidence:
        window = resolve_evidence(self.job.scope, Citations.model_validate(self.job.request), bodies=True)
        require_readable(window)
        return window


def _readable_tasks() -> QuerySet[Source]:
    return Source.objects.filter(is_task=True, erasure=None)


def _is_due(unread: list[Source], limit: int) -> bool:
    if not unread:
        return False
    is_full = (
        len(unread) == limit or sum(source.size for source in unread) >= settings.GENERATION_EVIDENCE_BYTES
    )
    silence = timezone.now() - unread[-1].created_at
    return is_full or silence.total_seconds() >= settings.INCUBATION_QUIET_SECONDS
