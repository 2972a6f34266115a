"""Registrations as the Registry page shows them: each with what a person should know about it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, Subquery
from django.db.models.fields.json import KT

from artifacts.content import Family
from artifacts.models import Revision, Scope
from registry.models import Registration, RegistrationQuerySet
from review.models import Candidate, Status

SEARCHED_FIELDS = ["name", "invoked_as", "description", "locator", "inventory__host_label"]
NEEDS_ATTENTION = (
    ~Q(warnings=[])
    | ~Q(clash="")
    | Q(differs_elsewhere=True)
    | Q(Q(changed_at__isnull=False) | Q(managed_twin__isnull=False), is_published=False)
)


def with_comparisons(scope: Scope) -> RegistrationQuerySet:
    """Each registration, set against its namesakes on other hosts and among managed Skills."""
    everything = Registration.objects.within(scope)
    # Published copies are escaped for their agent, so they differ by design.
    variants = (
        everything.filter(name=OuterRef("name"), published_from="")
        .exclude(fingerprint=OuterRef("fingerprint"))
        .exclude(inventory__host_id=OuterRef("inventory__host_id"))
    )
    skills = scope.artifacts.filter(family=Family.SKILL)
    heads = Revision.objects.filter(pk__in=skills.active().values("head"))
    twins = heads.annotate(name=KT("content__name")).filter(name=OuterRef("name"))
    return everything.annotate(
        differs_elsewhere=Q(Exists(variants), published_from=""),
        managed_twin=Subquery(twins.values("artifact")[:1]),
        is_published=Exists(skills.filter(pk=OuterRef("published_from"))),
    )


@dataclass(frozen=True)
class Adoption:
    """The latest import or fork of a registration that was not rejected."""

    candidate: Candidate
    fingerprint: str


@dataclass(frozen=True)
class Row:
    skill: Registration
    adoption: Adoption | None

    @property
    def commands(self) -> dict[str, list[str]]:
        """What to run on the Skill's own host. After `--`, no reported id can pass for an option."""
        which = ["--agent", self.skill.inventory.agent.option, "--fingerprint", self.skill.fingerprint]
        which += ["--", self.skill.external_skill_id]
        return {
            mode: ["powercontext", "skills", mode, *map(shlex.quote, which)] for mode in ("import", "fork")
        }


def rows_of(scope: Scope, skills: Sequence[Registration]) -> list[Row]:
    ids = [skill.external_skill_id for skill in skills]
    requests = dict(scope.jobs.filter(request__external_skill_id__in=ids).values_list("pk", "request"))
    adoptions = {}
    for candidate in (
        scope.candidates.filter(origin_id__in=requests).exclude(status=Status.REJECTED).order_by("pk")
    ):
        asked = requests[candidate.origin_id]
        adoptions[asked["external_skill_id"]] = Adoption(candidate, asked["fingerprint"])
    return [Row(skill, adoptions.get(skill.external_skill_id)) for skill in skills]
