from django.apps import AppConfig


class PowerContextConfig(AppConfig):
    name = "powercontext"

    def ready(self) -> None:
        # Loaded here, not in __init__.py, so that agent-side commands never pay for Celery.
        import powercontext.celery  # noqa: F401
