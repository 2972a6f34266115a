from django.db.models import F, Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods, require_POST

from artifacts.access import Access
from artifacts.actions.members import grant_memory
from artifacts.actions.tokens import issue_agent_token, revoke_token
from artifacts.models import Role, Token, User
from artifacts.views.account import TokenForm
from artifacts.views.base import PageRequest, confirm
from artifacts.views.resending import is_resent
from artifacts.views.settings.base import settings_view


@require_http_methods(["GET", "POST"])
@settings_view
def agents(request: PageRequest, access: Access) -> HttpResponse:
    if is_resent(request):
        return redirect("agents", access.scope.pk)
    form = TokenForm(request.POST or None)
    secret = form.issue(lambda name: issue_agent_token(access, name=name))
    tokens = Token.objects.order_by(F("revoked_at").desc(nulls_first=True), "-pk")
    memberships = (
        access.scope.memberships.filter(role=Role.AGENT)
        .select_related("user")
        .prefetch_related(Prefetch("user__tokens", tokens))
        .order_by("user__first_name")
    )
    context = {"memberships": memberships, "form": TokenForm() if secret else form, "secret": secret}
    return TemplateResponse(request, "settings/agents.html", context)


@require_POST
@settings_view
def memory(request: PageRequest, access: Access, user_id: int) -> HttpResponse:
    agent = get_object_or_404(User, pk=user_id, is_agent=True, memberships__scope=access.scope)
    allowed = request.POST.get("allowed") == "yes"
    grant_memory(access, agent, allowed=allowed)
    confirm(request, f"{agent} may {'now' if allowed else 'no longer'} write Memory.")
    return redirect("agents", access.scope.pk)


@require_POST
@settings_view
def revoke(request: PageRequest, access: Access, token_id: int) -> HttpResponse:
    token = get_object_or_404(Token, pk=token_id, user__is_agent=True, user__memberships__scope=access.scope)
    revoke_token(request.user, token)
    confirm(request, f"Revoked {token}.")
    return redirect("agents", access.scope.pk)
