"""The pages on which a person writes a proposal: revising a Candidate, or starting one."""

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from artifacts.access import Access, Permission
from artifacts.content import Family
from artifacts.errors import Conflict, InvalidRequest, NotFound
from artifacts.evidence import resolve_evidence
from artifacts.markup import mark_up
from artifacts.views.base import PageRequest, confirm, scope_view
from review import actions
from review.candidates import get_candidate
from review.forms.decisions import VersionForm
from review.forms.evidence import EvidenceForm, offer_evidence
from review.forms.proposals import PROPOSAL_FORMS
from review.forms.queue import Queue
from review.timeline import explain_conflict
from review.views.decisions import back_to
from review.views.starting_point import StartingPoint


@require_http_methods(["GET", "POST"])
@never_cache
@scope_view
def revise(request: PageRequest, access: Access, candidate_id: str) -> HttpResponse:
    access.require(Permission.DECIDE)
    candidate = get_candidate(access, candidate_id)
    evidence = resolve_evidence(access.scope, candidate.citations, bodies=True)
    form = PROPOSAL_FORMS[candidate.family](
        access, request.POST or None, start=candidate.current.value, evidence=evidence
    )
    seen = VersionForm(request.POST).values()["expected_version"] if form.is_bound else candidate.version
    context = {"form": form, "draft": f"revise:{candidate.pk}", "queue": Queue(access, request.GET)}
    if form.is_valid():
        try:
            with transaction.atomic():
                cited = form.save_evidence().citations
                actions.revise(
                    access,
                    candidate.pk,
                    form.proposal,
                    expected_version=seen,
                    source_refs=cited.source_refs,
                    artifact_refs=cited.artifact_refs,
                    reason=form.cleaned_data["reason"],
                )
        except InvalidRequest as invalid:
            form.refuse(invalid)
        except Conflict:
            candidate = get_candidate(access, candidate_id)
            context["conflict"] = explain_conflict(candidate, seen)
            if earlier := candidate.versions.filter(number=seen).first():
                theirs = mark_up(candidate.current.value.texts(), before=earlier.value.texts())
                context["their_changes"] = [field for field in theirs if field.changed]
            # Now that they have been shown the newer version, saving again knowingly replaces it.
            seen = candidate.version
        else:
            confirm(request, f"Saved as version {seen + 1}.", draft=f"revise:{candidate.pk}")
            return back_to(request, access, candidate.pk, against=str(seen))
    return TemplateResponse(request, "review/revise.html", context | {"candidate": candidate, "seen": seen})


@require_http_methods(["GET", "POST"])
@never_cache
@scope_view
def compose(request: PageRequest, access: Access, family: str) -> HttpResponse:
    access.require(Permission.DECIDE)
    if family not in PROPOSAL_FORMS:
        raise NotFound("page")
    point = StartingPoint.from_query(access, family, request.GET)
    form = PROPOSAL_FORMS[family](access, request.POST or None, start=point.proposal, evidence=point.evidence)
    if form.is_valid():
        try:
            with transaction.atomic():
                point.require_unmoved(request.POST.get("head", ""))
                cited, reason = form.save_evidence().citations, form.cleaned_data["reason"]
                if point.candidate and "supersede" in request.POST:
                    seen = VersionForm(request.POST).values()["expected_version"]
                    candidate = actions.supersede(
                        access, point.candidate.pk, form.proposal, cited, expected_version=seen, reason=reason
                    )
                else:
                    candidate = actions.propose(access, form.proposal, cited, reason=reason)
        except (Conflict, InvalidRequest) as refusal:
            form.refuse(refusal)
        else:
            confirm(request, "Proposed. It takes effect once it is approved.", draft=point.draft)
            return redirect(candidate)
    context = {"form": form, "point": point, "family": Family(family), "draft": point.draft}
    return TemplateResponse(request, "review/compose.html", context)


@require_safe
@scope_view
def evidence_picker(request: PageRequest, access: Access) -> HttpResponse:
    """A proposal form's evidence: what is ticked stays, and the search replaces the rest."""
    form = EvidenceForm(request.GET)
    form.full_clean()
    ticked = form.ticked(access.scope)
    offered = offer_evidence(access.scope, form.cleaned_data.get("find", ""), besides=ticked)
    return TemplateResponse(request, "review/_evidence_choices.html", {"ticked": ticked, "offered": offered})
