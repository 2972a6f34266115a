from dataclasses import dataclass
from functools import cached_property

import pgtrigger
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.urls import reverse

from artifacts.models import Scope, User
from artifacts.refs import SourceRef
from dream.runs.manifest import Manifest
from dream.runs.request import DreamRequest, Operation
from review.models import Candidate, CandidateVersion

INCUBATION = "incubation"


class JobStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"


UNFINISHED = Q(status__in=["queued", "running"])


@dataclass(frozen=True)
class Usage:
    """A token total is None unless every call reported its count."""

    model_calls: int
    input_tokens: int | None
    output_tokens: int | None


class JobQuerySet(models.QuerySet["Job"]):
    def unfinished(self) -> "JobQuerySet":
        return self.filter(UNFINISHED)

    def due(self) -> "JobQuerySet":
        """Waiting for a worker, or held by one whose lease has lapsed."""
        return self.unfinished().filter(due_at__lte=Now())


class Job(models.Model):
    """One piece of work for the model. This row is the truth; the broker only wakes a worker."""

    id = models.CharField(primary_key=True, editable=False)
    scope = models.ForeignKey(Scope, models.PROTECT, related_name="jobs", db_index=False)
    kind = models.CharField(help_text="The name of a registered JobKind.")
    request = models.JSONField(help_text="References and options, never the evidence itself.")
    requested_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    status = models.CharField(choices=JobStatus, default=JobStatus.QUEUED)
    attempt = models.PositiveSmallIntegerField(default=0, help_text="Also the fencing token of its worker.")
    due_at = models.DateTimeField(db_default=Now(), help_text="When a worker may next claim it.")
    outcome = models.CharField(blank=True)
    candidates = models.ManyToManyField(Candidate, related_name="jobs")
    error_code = models.CharField(blank=True)
    error_message = models.TextField(blank=True)
    error_details = models.JSONField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(name="job_by_scope", fields=["scope", "id"]),
            models.Index(name="job_unfinished", fields=["scope", "due_at"], condition=UNFINISHED),
        ]
        constraints = [
            models.UniqueConstraint(
                name="one_incubation_at_a_time", fields=["scope"], condition=UNFINISHED & Q(kind=INCUBATION)
            ),
        ]
        triggers = [
            pgtrigger.Protect(
                name="result_is_final",
                operation=pgtrigger.Update,
                condition=pgtrigger.Q(old__finished_at__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return self.id

    @property
    def is_finished(self) -> bool:
        return self.finished_at is not None

    @property
    def seconds(self) -> float | None:
        """From the first attempt to the end, waits between attempts included."""
        return (
            (self.finished_at - self.started_at).total_seconds()
            if self.finished_at and self.started_at
            else None
        )

    @property
    def usage(self) -> Usage:
        # A worker may have moved on since this row was read; keep the two in step.
        calls = [call for call in self.calls.all() if call.attempt <= self.attempt]
        return Usage(
            model_calls=len(calls),
            input_tokens=_total([call.input_tokens for call in calls]),
            output_tokens=_total([call.output_tokens for call in calls]),
        )


def _total(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))


class ModelCall(models.Model):
    """Committed before the request is sent, so that a call is counted even if its worker dies."""

    job = models.ForeignKey(Job, models.PROTECT, related_name="calls", db_index=False)
    attempt = models.PositiveSmallIntegerField()
    model = models.CharField()
    prompt_digest = models.CharField(help_text="Of the instructions, which hold no evidence.")
    started_at = models.DateTimeField(auto_now_add=True)
    answered_at = models.DateTimeField(null=True)
    input_tokens = models.PositiveBigIntegerField(null=True)
    output_tokens = models.PositiveBigIntegerField(null=True)

    class Meta:
        ordering = ["attempt"]
        constraints = [models.UniqueConstraint(name="one_call_per_attempt", fields=["job", "attempt"])]

    def __str__(self) -> str:
        return f"Call {self.attempt} of {self.job_id}"


class DreamRunQuerySet(models.QuerySet["DreamRun"]):
    def with_results(self) -> "DreamRunQuerySet":
        return self.select_related("job", "result__candidate").prefetch_related("job__calls")


class DreamRun(models.Model):
    """What a Dream adds to its job, which holds the request, the status and the cost."""

    job = models.OneToOneField(Job, models.PROTECT, primary_key=True, related_name="dream_run")
    scope = models.ForeignKey(Scope, models.PROTECT, related_name="dream_runs", db_index=False)
    requested_by = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    idempotency_key = models.CharField(max_length=128)
    operation = models.CharField(choices=Operation)
    budget = models.JSONField()
    manifest = models.JSONField(null=True, help_text="Written by the first attempt, with the next two.")
    model = models.CharField(blank=True)
    prompt_digest = models.CharField(blank=True)
    reason = models.TextField(blank=True, help_text="The model's own.")
    result = models.ForeignKey(CandidateVersion, models.PROTECT, null=True, related_name="+", db_index=False)

    objects = DreamRunQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(name="dream_by_scope", fields=["scope", "job"])]
        constraints = [
            models.UniqueConstraint(
                name="dream_started_once", fields=["scope", "requested_by", "idempotency_key"]
            ),
        ]
        triggers = [
            pgtrigger.Protect(
                name="manifest_is_final",
                operation=pgtrigger.Update,
                condition=pgtrigger.Q(
                    old__manifest__isnull=False, old__manifest__df=pgtrigger.F("new__manifest")
                ),
            ),
        ]

    def __str__(self) -> str:
        return self.pk

    def get_absolute_url(self) -> str:
        return reverse("dream", args=[self.scope_id, self.pk])

    @cached_property
    def request(self) -> DreamRequest:
        return DreamRequest.model_validate(self.job.request)

    @property
    def input_manifest(self) -> Manifest | None:
        return Manifest.model_validate(self.manifest) if self.manifest else None

    @property
    def roots_read(self) -> list[SourceRef]:
        groups = self.input_manifest.root_groups if self.input_manifest else []
        return [source.ref for group in groups for source in group.sources]


class Cursor(models.Model):
    """How far incubation has read in a scope."""

    scope = models.OneToOneField(Scope, models.PROTECT, primary_key=True, related_name="cursor")
    position = models.PositiveBigIntegerField(default=0, help_text="Of the last Source incubated.")
    failures = models.PositiveIntegerField(default=0, help_text="Failed jobs since it last moved.")
    retry_at = models.DateTimeField(null=True)
    window_limit = models.PositiveSmallIntegerField(null=True, help_text="Set while a window is too much.")

    def __str__(self) -> str:
        return f"{self.scope_id} at {self.position}"
