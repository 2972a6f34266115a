"""The Candidates that concern an Artifact or a Source, for pages that know nothing of review."""

from django import template
from django.db.models import QuerySet

from artifacts.models import Artifact, Revision, Source
from review.models import Candidate

register = template.Library()

MAX_LISTED = 50


@register.simple_tag
def approval_of(revision: Revision) -> Candidate | None:
    return Candidate.objects.filter(result=revision).first()


@register.simple_tag
def pending_replacements(artifact: Artifact) -> QuerySet[Candidate]:
    return _listed(Candidate.objects.pending().filter(target__artifact=artifact))


@register.simple_tag
def candidates_citing(source: Source) -> QuerySet[Candidate]:
    cited = [source.ref.model_dump()]
    return _listed(Candidate.objects.filter(scope=source.scope_id, current__source_refs__contains=cited))


def _listed(candidates: QuerySet[Candidate]) -> QuerySet[Candidate]:
    return candidates.select_related("current", "target__artifact").order_by("-pk")[:MAX_LISTED]
