"""The life of a job: queued, claimed under a lease, then finished or failed by the worker that holds it."""

import logging
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Coalesce, Now
from django.utils import timezone
from pydantic import BaseModel

from artifacts.access import Access, Permission
from artifacts.digests import digest_text
from artifacts.errors import CapacityExceeded, Forbidden, NotFound, Refusal
from artifacts.ids import new_id
from artifacts.models import Scope
from dream import broker
from dream.errors import InferenceUnavailable, Superseded, TransientFault
from dream.gateway import Question, Reply, model_name
from dream.kinds import kind_of
from dream.models import Job, JobQuerySet, JobStatus, ModelCall

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 2
MAX_UNFINISHED = 32
LEASE = timedelta(seconds=20)
RETRY_SECONDS = 1
MAX_RETRY_SECONDS = 30


@transaction.atomic
def submit(access: Access, kind: str, request: BaseModel) -> Job:
    access.require(Permission.CONTRIBUTE)
    # Makes the count exact. Rows that only refer to the scope are not held up by this lock.
    Scope.objects.select_for_update(no_key=True).get(pk=access.scope.pk)
    asked_for = Job.objects.unfinished().filter(scope=access.scope).exclude(requested_by=None)
    if access.user and asked_for.count() >= MAX_UNFINISHED:
        raise CapacityExceeded(f"This scope already has {MAX_UNFINISHED} unfinished jobs.", retry_after=10)
    job = Job.objects.create(
        id=new_id("job"),
        scope=access.scope,
        kind=kind,
        request=request.model_dump(),
        requested_by=access.user,
    )
    access.audit("job.submitted", job.pk, kind=kind)
    transaction.on_commit(partial(broker.wake, job.pk))
    return job


@transaction.atomic(durable=True)
def claim(job_id: str) -> Job | None:
    """None if the job is finished, not yet due, or another worker's."""
    claimable = Job.objects.due().filter(pk=job_id, attempt__lt=MAX_ATTEMPTS)
    won = claimable.update(
        status=JobStatus.RUNNING,
        attempt=F("attempt") + 1,
        due_at=Now() + LEASE,
        started_at=Coalesce("started_at", Now()),
    )
    # The update's row lock lasts until commit, so the attempt read here is our own.
    return Job.objects.select_related("scope").get(pk=job_id) if won else None


def renew_lease(job: Job) -> None:
    _held(job).update(due_at=Now() + LEASE)


def requester_access(job: Job) -> Access:
    """What the requester may do now, which may be less than when they asked."""
    job.refresh_from_db(fields=["requested_by"])
    if job.requested_by is None:
        return Access.system(job.scope)
    try:
        access = Access.enter(job.requested_by, job.scope_id)
        access.require(Permission.CONTRIBUTE)
    except (NotFound, Forbidden):
        raise Forbidden("The requester may no longer propose here.", code="access_revoked") from None
    return access


@transaction.atomic(durable=True)
def count_call(job: Job, question: Question) -> ModelCall:
    _lock(job)
    return ModelCall.objects.create(
        job=job,
        attempt=job.attempt,
        model=model_name(),
        prompt_digest=digest_text(question.instructions),
    )


def count_tokens(call: ModelCall, reply: Reply) -> None:
    """Not fenced: a late worker's answer is thrown away, but it was still paid for."""
    call.answered_at = timezone.now()
    call.input_tokens, call.output_tokens = reply.input_tokens, reply.output_tokens
    call.save()


@transaction.atomic(durable=True)
def finish(job: Job, answer: object) -> None:
    _lock(job)
    access = requester_access(job)
    result = kind_of(job).commit(access, answer)
    job.candidates.set(result.candidates)
    _held(job).update(status=JobStatus.SUCCEEDED, outcome=result.outcome, finished_at=Now())
    access.audit("job.succeeded", job.pk, outcome=result.outcome)


@transaction.atomic(durable=True)
def fail(job: Job, error: Refusal) -> None:
    """End this attempt, and the job too unless the fault is transient and an attempt is left."""
    _lock(job)
    logger.warning("Attempt %d of %s failed: %s: %s", job.attempt, job.pk, error.code, error.message)
    if isinstance(error, TransientFault) and job.attempt < MAX_ATTEMPTS:
        delay = min(error.wait_seconds or RETRY_SECONDS, MAX_RETRY_SECONDS)
        _held(job).update(status=JobStatus.QUEUED, due_at=Now() + timedelta(seconds=delay))
        transaction.on_commit(partial(broker.wake, job.pk, delay=delay))
        return
    _held(job).update(
        status=JobStatus.FAILED,
        error_code=error.code,
        error_message=error.message,
        error_details=error.details,
        finished_at=Now(),
    )
    kind_of(job).failed(error)
    Access.system(job.scope).audit("job.failed", job.pk, code=error.code)


def sweep() -> None:
    """Pick up what a lost message or a dead worker left behind."""
    for job in Job.objects.due().order_by("due_at"):
        if job.attempt < MAX_ATTEMPTS:
            broker.wake(job.pk)
            continue
        try:
            fail(job, InferenceUnavailable("The worker stopped during the last attempt."))
        except Superseded:
            logger.info("%s ended just before it was given up on.", job.pk)


def _held(job: Job) -> JobQuerySet:
    return Job.objects.filter(pk=job.pk, status=JobStatus.RUNNING, attempt=job.attempt)


def _lock(job: Job) -> None:
    if not _held(job).select_for_update(no_key=True).exists():
        raise Superseded
