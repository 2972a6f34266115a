"""What the server's commands share."""

from typing import Any

from django.core.management import BaseCommand, CommandError

from artifacts.access import Access
from artifacts.errors import NotFound, Refusal
from artifacts.models import Scope
from powercontext.first_start import get_operator


class OperatorCommand(BaseCommand):
    """Run by whoever can reach the database. A refusal ends it with a plain message."""

    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal.message) from None


def operator_access(scope_id: str) -> Access:
    """`default` names the default scope."""
    operator = get_operator()
    if scope_id == "default":
        scope_id = Scope.objects.get(is_default=True).pk
    try:
        return Access.enter(operator, scope_id)
    except NotFound:
        known = "".join(f"\n  {scope.pk}  {scope}" for scope in Scope.objects.visible_to(operator)[:20])
        raise CommandError(f"No scope has the id {scope_id!r}. Scopes:{known}") from None
