"""Who may do what in a scope. Holding an `Access` is the only way to reach a scope's content."""

from dataclasses import dataclass
from enum import Enum
from typing import Self

from artifacts.errors import Forbidden, NotFound
from artifacts.models import AuditEvent, Membership, Role, Scope, User


class Permission(Enum):
    CONTRIBUTE = "send evidence or propose"
    REMEMBER = "write Memory"
    DECIDE = "approve, reject, revise or retire"
    MANAGE = "manage this scope"


ROLE_PERMISSIONS: dict[str, frozenset[Permission]] = {
    Role.VIEWER: frozenset(),
    Role.AGENT: frozenset({Permission.CONTRIBUTE}),
    Role.REVIEWER: frozenset({Permission.CONTRIBUTE, Permission.REMEMBER, Permission.DECIDE}),
    Role.ADMIN: frozenset(Permission),
}


@dataclass(frozen=True)
class Access:
    """Someone's standing in one scope. Every holder may read; anything more is a permission."""

    scope: Scope
    user: User | None
    permissions: frozenset[Permission]

    @classmethod
    def enter(cls, user: User, scope_id: str) -> Self:
        """Outsiders learn nothing, not even that the scope exists."""
        if not user.is_active:
            raise NotFound("scope")
        try:
            if user.is_superuser:
                return cls(Scope.objects.get(pk=scope_id), user, ROLE_PERMISSIONS[Role.ADMIN])
            membership = Membership.objects.select_related("scope").get(user=user, scope_id=scope_id)
        except (Scope.DoesNotExist, Membership.DoesNotExist):
            raise NotFound("scope") from None
        permissions = ROLE_PERMISSIONS[Role.AGENT if user.is_agent else membership.role]
        if user.is_agent and membership.may_remember:
            permissions |= {Permission.REMEMBER}
        return cls(membership.scope, user, permissions)

    @classmethod
    def system(cls, scope: Scope) -> Self:
        """The server acting by itself, which, like an agent, can never decide."""
        return cls(scope, None, ROLE_PERMISSIONS[Role.AGENT])

    def require(self, permission: Permission) -> None:
        if permission not in self.permissions:
            raise Forbidden(f"You may not {permission.value} here.")

    def require_user(self, permission: Permission) -> User:
        """Like `require`, for what must be done in somebody's name."""
        self.require(permission)
        if self.user is None:
            raise Forbidden("The server may not do this by itself.")
        return self.user

    def audit(self, verb: str, subject_id: str, **details: object) -> None:
        AuditEvent.objects.create(
            scope=self.scope, actor=self.user, verb=verb, subject_id=subject_id, details=details
        )

    @property
    def can_contribute(self) -> bool:
        return Permission.CONTRIBUTE in self.permissions

    @property
    def can_decide(self) -> bool:
        return Permission.DECIDE in self.permissions

    @property
    def can_manage(self) -> bool:
        return Permission.MANAGE in self.permissions
