from typing import Any

from django import template

from artifacts.models import Scope
from dream import gateway
from dream.models import INCUBATION, Cursor

register = template.Library()


@register.inclusion_tag("dream/_incubation.html")
def incubation_state(scope: Scope) -> dict[str, Any]:
    cursor = Cursor.objects.filter(scope=scope).first() or Cursor()
    return {
        "scope": scope,
        "has_model": gateway.is_configured(),
        "cursor": cursor,
        "waiting": scope.sources.filter(is_task=True, erasure=None, position__gt=cursor.position).count(),
        "job": scope.jobs.filter(kind=INCUBATION).order_by("pk").last(),
    }
