from django.apps import AppConfig


class DreamConfig(AppConfig):
    name = "dream"

    def ready(self) -> None:
        from dream import checks, kinds  # noqa: F401 (importing `checks` registers them)
        from dream.actions.generation import Generation
        from dream.actions.incubation import Incubation
        from dream.views.jobs import job_url
        from review.origins import Origin, register_origin

        kinds.register(Generation, Incubation)
        register_origin(Generation.name, Origin("Generated", url=job_url))
        register_origin(Incubation.name, Origin("Incubated", url=job_url))
