from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from artifacts.access import Access
from artifacts.errors import NotFound
from artifacts.exports import EXPORTS
from artifacts.views.base import PageRequest


@require_safe
@never_cache
def download(request: PageRequest, scope_id: str, name: str) -> StreamingHttpResponse:
    access = Access.enter(request.user, scope_id)
    if (export := EXPORTS.get(name)) is None:
        raise NotFound("export")
    return StreamingHttpResponse(
        export.write(access),
        content_type=f"{export.media_type}; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(as_attachment=True, filename=name)},
    )
