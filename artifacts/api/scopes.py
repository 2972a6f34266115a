from typing import Annotated, Self

from django.db.models import Q
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from artifacts.access import Access
from artifacts.actions.scopes import BindingKey, ExternalReference, ScopeDraft, bind_scope, create_scope
from artifacts.api.base import ApiRequest, PageSize, Scoped
from artifacts.errors import NotFound
from artifacts.models import Scope, User
from artifacts.paging import paginate
from artifacts.shapes import Identifier, Shape, Storable

router = Router(tags=["Scopes"])


class ScopeOut(Shape):
    scope_id: str
    title: str
    summary: str
    parent_scope_id: str | None
    context_references: list[str]
    external_references: list[ExternalReference]
    version: int

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(
            scope_id=scope.pk,
            title=scope.title,
            summary=scope.summary,
            parent_scope_id=scope.parent_id,
            context_references=[],
            external_references=scope.external_references,
            version=scope.version,
        )


class ScopeFilter(BaseModel):
    query: Annotated[Storable, Field(max_length=256)] = ""
    parent_scope_id: Identifier | None = None
    limit: PageSize = 50
    cursor: Identifier | None = None


class ScopePage(Shape):
    items: list[ScopeOut]
    next_cursor: str | None


class ResolveScope(Shape):
    explicit_scope_id: Identifier | None = None
    binding_keys: list[BindingKey] = Field(default=[], max_length=32)
    allow_default: bool = True


class Binding(Scoped):
    key: BindingKey


@router.post("/scopes", response={201: ScopeOut})
def create(request: ApiRequest, body: ScopeDraft) -> Status[ScopeOut]:
    """Create a scope, with the caller as its admin."""
    return Status(201, ScopeOut.of(create_scope(request.auth, body)))


@router.get("/scopes", response=ScopePage)
def list_scopes(request: ApiRequest, filters: Query[ScopeFilter]) -> ScopePage:
    """The scopes that the caller belongs to."""
    scopes = Scope.objects.visible_to(request.auth)
    if query := filters.query:
        scopes = scopes.filter(Q(title__icontains=query) | Q(summary__icontains=query) | Q(pk=query))
    if filters.parent_scope_id:
        scopes = scopes.filter(parent=filters.parent_scope_id)
    page = paginate(scopes, cursor=filters.cursor, limit=filters.limit)
    return ScopePage(items=[ScopeOut.of(scope) for scope in page.items], next_cursor=page.next_cursor)


@router.get("/scopes/default", response=ScopeOut)
def get_default(request: ApiRequest) -> ScopeOut:
    """The server's default scope; for an agent token, its own."""
    return ScopeOut.of(_default_scope(request.auth))


@router.get("/scopes/{scope_id}", response=ScopeOut)
def get_scope(request: ApiRequest, scope_id: str) -> ScopeOut:
    return ScopeOut.of(Access.enter(request.auth, scope_id).scope)


@router.post("/scope-bindings/resolve", response=ScopeOut)
def resolve_binding(request: ApiRequest, body: ResolveScope) -> ScopeOut:
    """The explicit scope, else the first bound key, else the default. An agent token gets its own scope."""
    user = request.auth
    if body.explicit_scope_id:
        return ScopeOut.of(Access.enter(user, body.explicit_scope_id).scope)
    if user.is_agent:
        return ScopeOut.of(_default_scope(user))
    for key in body.binding_keys:
        binding = {f"bindings__{field}": value for field, value in key}
        if scope := Scope.objects.visible_to(user).filter(bindings__user=user, **binding).first():
            return ScopeOut.of(scope)
    if body.allow_default:
        return ScopeOut.of(_default_scope(user))
    raise NotFound("scope")


@router.put("/scope-bindings", response=Binding)
def bind(request: ApiRequest, body: Binding) -> Binding:
    """Remember, for the caller alone, which scope a key means."""
    bind_scope(body.access(request), body.key)
    return body


def _default_scope(user: User) -> Scope:
    scopes = Scope.objects.visible_to(user)
    if scope := (scopes if user.is_agent else scopes.filter(is_default=True)).first():
        return scope
    raise NotFound("scope")
