from django.apps import AppConfig


class ReviewConfig(AppConfig):
    name = "review"

    def ready(self) -> None:
        from artifacts.trail import NAMERS
        from review.subjects import name_candidates

        NAMERS["candidate"] = name_candidates
