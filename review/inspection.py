"""Runs the checks on stored evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db.models import prefetch_related_objects

from artifacts.content import Proposal
from artifacts.evidence import Evidence
from artifacts.lineage import root_sources
from artifacts.models import Source
from artifacts.reading import read
from review.checks import run_checks
from review.checks.report import Passage, Report, Subject

# Lineage has no bound, so only this many of the Sources behind cited Revisions are read and shown.
MAX_INHERITED_SOURCES = 32


@dataclass(frozen=True)
class Inspection:
    evidence: Evidence
    inherited: list[Source]
    task_count: int
    report: Report


def inspect(proposal: Proposal, evidence: Evidence) -> Inspection:
    """`evidence` must have been resolved with its bodies."""
    roots = root_sources(evidence)
    inherited = roots[len(evidence.sources) :][-MAX_INHERITED_SOURCES:]
    prefetch_related_objects(inherited, "body")
    subject = Subject(
        family=proposal.family,
        texts=proposal.texts(),
        passages=list(_passages(evidence, inherited)),
        task_statuses=[source.task_status for source in roots],
    )
    return Inspection(evidence, inherited, len(roots), run_checks(subject))


def _passages(evidence: Evidence, inherited: Sequence[Source]) -> Iterator[Passage]:
    for reading in map(read, [*evidence.sources, *inherited]):
        yield from (Passage(step.anchor, f"{step.command}\n{step.text}") for step in reading.steps)
        yield Passage(reading.anchor, reading.title)
    for revision in evidence.revisions:
        yield Passage(revision.pk, "\n".join(revision.value.texts().values()))
