from artifacts.models.access import Membership, Role, Scope, ScopeBinding, Token, User
from artifacts.models.audit import AuditEvent
from artifacts.models.revisions import Artifact, LineageEdge, Revision
from artifacts.models.sources import Erasure, Source, SourceBody, SourceCounter, SourceType

__all__ = [
    "Artifact",
    "AuditEvent",
    "Erasure",
    "LineageEdge",
    "Membership",
    "Revision",
    "Role",
    "Scope",
    "ScopeBinding",
    "Source",
    "SourceBody",
    "SourceCounter",
    "SourceType",
    "Token",
    "User",
]
