from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.text import Truncator
from django.views.decorators.http import require_POST

from artifacts.access import Access, Permission
from artifacts.errors import Conflict, InvalidRequest, Refusal
from artifacts.views.base import PageRequest, confirm, scope_view
from review import actions
from review.forms.decisions import ApproveForm, AssignForm, BulkForm, CommentForm, RejectForm
from review.forms.queue import Queue
from review.models import Candidate
from review.timeline import explain_conflict
from review.views.inbox import queue_context


def back_to(request: PageRequest, access: Access, candidate_id: str | None, **query: str) -> HttpResponse:
    """The inbox as the person had it filtered, with that Candidate open."""
    name, args = ("candidate", [candidate_id]) if candidate_id else ("inbox", [])
    kept = Queue(access, request.GET).chosen
    if not candidate_id:
        kept.pop("cursor", None)
    return HttpResponseRedirect(reverse(name, args=[access.scope.pk, *args], query=kept | query), status=303)


def decision_view(view: Callable[[PageRequest, Access, str], HttpResponse]) -> Callable[..., HttpResponse]:
    """A refused decision reopens its Candidate and says why."""

    @require_POST
    @scope_view
    @wraps(view)
    def decide(request: PageRequest, access: Access, candidate_id: str) -> HttpResponse:
        access.require(Permission.DECIDE)
        try:
            return view(request, access, candidate_id)
        except Conflict as conflict:
            messages.error(request, f"Nothing was changed. {conflict.message}")
            return back_to(request, access, candidate_id, seen=request.POST["expected_version"])
        except InvalidRequest as invalid:
            messages.error(request, invalid.message.capitalize())
            return back_to(request, access, candidate_id)

    return decide


@decision_view
def approve(request: PageRequest, access: Access, candidate_id: str) -> HttpResponse:
    form = ApproveForm(request.POST).values()
    candidate = actions.approve(
        access, candidate_id, expected_version=form["expected_version"], despite_findings=form["confirmed"]
    )
    return _open_next(request, access, candidate)


@decision_view
def reject(request: PageRequest, access: Access, candidate_id: str) -> HttpResponse:
    return _open_next(
        request, access, actions.reject(access, candidate_id, **RejectForm(request.POST).values())
    )


@decision_view
def assign(request: PageRequest, access: Access, candidate_id: str) -> HttpResponse:
    actions.assign(access, candidate_id, **AssignForm(access.scope, request.POST).values())
    return back_to(request, access, candidate_id)


@decision_view
def comment(request: PageRequest, access: Access, candidate_id: str) -> HttpResponse:
    actions.comment(access, candidate_id, **CommentForm(request.POST).values())
    confirm(request, "Comment added.", draft=f"comment:{candidate_id}")
    return back_to(request, access, candidate_id, seen=request.POST.get("expected_version", ""))


def _open_next(request: PageRequest, access: Access, decided: Candidate) -> HttpResponse:
    verb = "Approved" if decided.result_id else "Rejected"
    if decided.decided_by != access.user:
        verb = f"{decided.decided_by} had already approved"
    confirm(
        request, f"{verb}: {Truncator(decided.current.value.title).chars(60)}", draft=f"reject:{decided.pk}"
    )
    following = Queue(access, request.GET).following(decided.pk)
    return back_to(request, access, following.pk if following else None)


@scope_view
def bulk(request: PageRequest, access: Access) -> HttpResponse:
    """Each Candidate is its own transaction, so one that moved on holds up no other."""
    if request.method != "POST":
        # The results stand at this address, so a restored tab or a new sign-in comes back to it.
        return back_to(request, access, None)
    access.require(Permission.DECIDE)
    form = BulkForm(access.scope, request.POST).values()
    problems = {}
    for pk, version in form["shown"].items():
        try:
            if form["action"] == "reject":
                actions.reject(access, pk, expected_version=version, reason=form["reason"])
            else:
                actions.assign(access, pk, form["assignee"], expected_version=version)
        except Refusal as refusal:
            problems[pk] = refusal
    found = access.scope.candidates.select_related("current").in_bulk(form["shown"])
    results = [
        (found.get(pk), _explain(problems[pk], found.get(pk), version) if pk in problems else None)
        for pk, version in form["shown"].items()
    ]
    context = {"results": results, "applied": len(results) - len(problems), "bulk": form, "is_chosen": True}
    return TemplateResponse(request, "review/inbox.html", queue_context(Queue(access, request.GET)) | context)


def _explain(refusal: Refusal, candidate: Candidate | None, seen_version: int) -> str:
    told = explain_conflict(candidate, seen_version) if candidate and isinstance(refusal, Conflict) else None
    return told or refusal.message
