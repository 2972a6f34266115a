from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, path

from powercontext.api import api

api_urls = api.urls
for pattern in api_urls[0]:
    # The API signs its callers in by token, not by session.
    if isinstance(pattern, URLPattern):
        login_not_required(pattern.callback)

urlpatterns = [
    path("", api_urls),
]

handler404 = "powercontext.refusals.not_found"
handler500 = "powercontext.refusals.server_error"
