from django.conf import settings
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse

from artifacts.errors import CapacityExceeded
from powercontext.limits.rates import client_address, failed_sign_ins


class SignInView(LoginView):
    """django-axes counts one address's guesses at one account; `failed_sign_ins`, at all accounts."""

    def post(self, request: HttpRequest, *args: object, **kwargs: object) -> HttpResponse:
        # Spent before the slow password check, so that guesses sent together are all counted.
        failed_sign_ins.spend(client_address(request))
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        failed_sign_ins.refund(client_address(self.request))
        return super().form_valid(form)

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        if getattr(self.request, "axes_locked_out", False):
            seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
            raise CapacityExceeded(
                f"Too many wrong passwords from your address. Try again in {seconds // 60} minutes.",
                retry_after=seconds,
            )
        return super().form_invalid(form)
