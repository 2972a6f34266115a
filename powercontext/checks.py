from django.conf import settings
from django.core import checks
from django.core.checks.security.base import SECRET_KEY_MIN_LENGTH

# Checks with this tag read nothing but settings, and stop `serve` when they fail.
ENVIRONMENT = "environment"


@checks.register(ENVIRONMENT)
def check_production(**kwargs: object) -> list[checks.Error]:
    if not settings.IS_PRODUCTION:
        return []
    errors = []
    if settings.DEBUG:
        message = (
            "POWERCONTEXT_DEBUG would show evidence and settings to visitors of POWERCONTEXT_PUBLIC_URL."
        )
        errors.append(checks.Error(message, hint="Unset POWERCONTEXT_DEBUG.", id="powercontext.E001"))
    if len(settings.SECRET_KEY) < SECRET_KEY_MIN_LENGTH:
        message = f"POWERCONTEXT_SECRET_KEY is shorter than {SECRET_KEY_MIN_LENGTH} characters."
        hint = "Make one with `openssl rand -hex 32`."
        errors.append(checks.Error(message, hint=hint, id="powercontext.E002"))
    return errors
