from django.conf import settings
from django.http import HttpRequest


def site_url(request: HttpRequest) -> str:
    """Where agents and reviewers reach this server."""
    return str(settings.PUBLIC_URL or request.build_absolute_uri("/")).rstrip("/")
