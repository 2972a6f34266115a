from django import template
from django.conf import settings

from evaluation.report.filters import duration

register = template.Library()
register.filter(duration)


@register.simple_tag
def scoring_is_on() -> bool:
    return settings.EXPERIMENTS is not None
