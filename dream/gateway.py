"""The only way to a model: one question is exactly one HTTP request. Nothing here touches the database."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings

OPENAI_PROVIDERS = ("openai-chat", "openai-responses", "openai")
PROVIDERS = (*OPENAI_PROVIDERS, "anthropic")


@dataclass(frozen=True)
class Question:
    instructions: str
    message: str
    schema: dict[str, Any]
    # Tighter limits than the settings', if any.
    max_output_tokens: int | None = None
    timeout_seconds: float | None = None


@dataclass(frozen=True)
class Reply:
    text: str
    cut_short: bool
    input_tokens: int | None
    output_tokens: int | None


def model_name() -> str:
    return settings.GENERATION_MODEL or ""


def is_configured() -> bool:
    return bool(model_name())


def warm_up() -> None:
    """Do the slow imports before the first job waits for them."""
    if is_configured():
        from dream import endpoint

        endpoint.configured_model()


def ask(question: Question) -> Reply:
    # pydantic-ai takes seconds to import, and only a worker needs it. Behind one module, threads wait
    # for each other's import instead of meeting it half done.
    from dream import endpoint

    return endpoint.ask(question)
