from typing import Annotated, Literal

from ninja import Router
from pydantic import Field

from artifacts.api.base import ApiRequest, Scoped
from artifacts.recall.context import DEFAULT_MAX_BYTES, prepare
from artifacts.shapes import Shape, Text, Unsupported

router = Router(tags=["Recall"])


class Prepare(Scoped):
    query: Annotated[Text, Field(max_length=8192)]
    max_bytes: int = Field(default=DEFAULT_MAX_BYTES, ge=512, le=32768)
    include_code: Unsupported = None
    explain: Unsupported = None
    assembly: Unsupported = None
    bootstrap_receipt_id: Unsupported = None


class Prepared(Shape):
    """Exactly these four keys: existing agent hooks refuse a fifth."""

    schema_: Literal["powercontext.prepared-context.v1"] = Field(
        default="powercontext.prepared-context.v1", serialization_alias="schema"
    )
    status: Literal["ready", "empty"]
    content: str | None
    content_bytes: int


@router.post("/context/prepare", response=Prepared, by_alias=True)
def prepare_context(request: ApiRequest, body: Prepare) -> Prepared:
    """The active Memory and approved Experiences that bear on a prompt, if any do."""
    if content := prepare(body.access(request), body.query, body.max_bytes).content:
        return Prepared(status="ready", content=content, content_bytes=len(content.encode()))
    return Prepared(status="empty", content=None, content_bytes=0)
