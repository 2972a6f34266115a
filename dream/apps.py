from django.apps import AppConfig


class DreamConfig(AppConfig):
    name = "dream"

    def ready(self) -> None:
        from dream import checks, kinds  # noqa: F401 (importing `checks` registers them)
        from dream.actions.generation import Generation
        from dream.actions.incubation import Incubation
        from review.origins import Origin, register_origin

        kinds.register(Generation, Incubation)
        register_origin(Generation.name, Origin("Generated"))
        register_origin(Incubation.name, Origin("Incubated"))
