"""The one place where a refusal becomes an HTTP response."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from artifacts import errors

STATUSES: dict[type[errors.Refusal], int] = {
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.UrlTooLong: 414,
    errors.InvalidRequest: 422,
    errors.CapacityExceeded: 429,
    errors.Unavailable: 503,
}
API_PREFIXES = ("/v1/", "/health/", "/metrics")


def error_json(status: int, code: str, message: str, details: object = None) -> JsonResponse:
    return JsonResponse({"error": {"code": code, "message": message, "details": details}}, status=status)


def respond(request: HttpRequest, refusal: errors.Refusal) -> HttpResponse:
    status = next(status for kind, status in STATUSES.items() if isinstance(refusal, kind))
    response: HttpResponse
    if request.path.startswith(API_PREFIXES):
        response = error_json(status, refusal.code, refusal.message, refusal.details)
    else:
        response = render(
            request, "refusal.html", {"status": status, "message": refusal.message}, status=status
        )
    if isinstance(refusal, errors.Unauthorized):
        response["WWW-Authenticate"] = "Bearer"
    if isinstance(refusal, errors.CapacityExceeded):
        response["Retry-After"] = refusal.retry_after
    return response


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(request, errors.NotFound("route" if request.path.startswith(API_PREFIXES) else "page"))


def server_error(request: HttpRequest) -> HttpResponse:
    message = "The server failed. Nothing was half-saved; try again."
    if request.path.startswith(API_PREFIXES):
        return error_json(500, "internal_error", message)
    return render(request, "refusal.html", {"status": 500, "message": message}, status=500)


class RefusalMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]):
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        # PostgreSQL cannot compare with NUL, so no id in a URL can hold one.
        if "\0" in request.path:
            return not_found(request, ValueError())
        response = self.get_response(request)
        if response.status_code == 405 and request.path.startswith(API_PREFIXES):
            allowed = response["Allow"]
            response = error_json(405, "method_not_allowed", f"This route takes only {allowed}.")
            response["Allow"] = allowed
        return response

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return respond(request, exception) if isinstance(exception, errors.Refusal) else None
