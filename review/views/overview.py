from django.http import HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.http import require_safe

from artifacts.access import Access
from artifacts.charts import PERIOD_LENGTHS, Period
from artifacts.views.base import PageRequest, scope_view
from review import statistics


@require_safe
@scope_view
def overview(request: PageRequest, access: Access) -> HttpResponse:
    period = Period.named(request.GET.get("days"))
    context = {
        "period": period,
        "period_lengths": PERIOD_LENGTHS,
        "backlog": statistics.backlog(access.scope),
        "decisions": statistics.decisions(access.scope, period),
    }
    return TemplateResponse(request, "review/overview.html", context)
