"""The cards that a Skill's page in the Library gains."""

from typing import Any

from django import template

from artifacts.access import Access
from artifacts.models import Revision, SkillUse
from artifacts.models.usage import FAILED
from dream import gateway
from registry.disk.providers import PROVIDERS
from registry.models import Registration

register = template.Library()

MAX_LISTED = 10


@register.inclusion_tag("registry/_publishing.html")
def skill_publishing(access: Access, revision: Revision) -> dict[str, Any]:
    copies = Registration.objects.within(access.scope).filter(published_from=revision.artifact_id)
    return {
        "scope": access.scope,
        "revision": revision,
        "agents": PROVIDERS.values(),
        "copies": copies.order_by("-last_seen_at")[:MAX_LISTED],
    }


@register.inclusion_tag("registry/_usage.html")
def skill_usage(access: Access, revision: Revision) -> dict[str, Any]:
    counts = SkillUse.objects.filter(revision__artifact=revision.artifact).tally()
    used = revision.artifact.revisions.filter(pk__in=counts).defer("content").order_by("-number")
    failures = revision.uses.filter(FAILED).select_related("source__created_by").order_by("-source")
    return {
        "access": access,
        "revision": revision,
        "tallies": [(each, counts[each.pk]) for each in used],
        "failures": [use.source for use in failures[:MAX_LISTED]],
        "has_model": gateway.is_configured(),
    }
