from django.apps import AppConfig


class WebhooksConfig(AppConfig):
    name = "webhooks"

    def ready(self) -> None:
        from artifacts import trail
        from webhooks.subjects import SENTENCES, name_webhooks

        trail.SENTENCES.update(SENTENCES)
        trail.NAMERS["webhook"] = name_webhooks
