"""The only way to a model: one question is exactly one HTTP request. Nothing here touches the database."""

import asyncio
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.conf import settings

from dream.errors import BudgetExceeded, InferenceUnavailable, TransientFault

# pydantic-ai and the SDKs take seconds to import, and only a worker needs them.
if TYPE_CHECKING:
    from pydantic_ai.exceptions import ModelAPIError
    from pydantic_ai.messages import ModelResponse
    from pydantic_ai.models import Model, ModelRequestParameters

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
    """Do the slow imports once, before the first job waits for them or several threads race to."""
    if is_configured():
        _model()


def ask(question: Question) -> Reply:
    from pydantic_ai.exceptions import ModelAPIError, UnexpectedModelBehavior

    try:
        response = asyncio.run(_request(question))
    # `from None`: an endpoint's error may quote the evidence, which must stay out of tracebacks.
    except ModelAPIError as error:
        raise _failure(error) from None
    # The Anthropic SDK does not validate responses, so JSON of another shape surfaces as a TypeError.
    except (UnexpectedModelBehavior, TypeError):
        raise InferenceUnavailable("The model endpoint sent an answer that its API does not allow.") from None
    tool_calls = response.tool_calls
    return Reply(
        text=tool_calls[0].args_as_json_str() if tool_calls else response.text or "",
        cut_short=response.finish_reason == "length",
        # pydantic-ai reports missing counts as 0, and no real call is free.
        input_tokens=response.usage.input_tokens or None,
        output_tokens=response.usage.output_tokens or None,
    )


async def _request(question: Question) -> "ModelResponse":
    from pydantic_ai.direct import model_request
    from pydantic_ai.messages import ModelRequest

    async with _model() as model:
        return await model_request(
            model,
            [ModelRequest.user_text_prompt(question.message, instructions=question.instructions)],
            model_request_parameters=_output_format(model, question.schema),
            model_settings={
                "max_tokens": question.max_output_tokens or settings.GENERATION_OUTPUT_TOKENS,
                "request_timeout": question.timeout_seconds or settings.GENERATION_TIMEOUT_SECONDS,
                # A retry inside the SDK would be a call that nobody counted.
                "max_retries": 0,
            },
        )


def _model() -> "Model":
    from pydantic_ai.models import infer_model
    from pydantic_ai.providers import Provider

    base_url = settings.GENERATION_BASE_URL
    api_key = settings.GENERATION_API_KEY or "unset"  # Local servers need no key, but the SDKs insist on one.

    def provider(name: str) -> Provider[Any]:
        if name in OPENAI_PROVIDERS:
            from pydantic_ai.providers.openai import OpenAIProvider

            return OpenAIProvider(base_url=base_url, api_key=api_key)
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicProvider(base_url=base_url, api_key=api_key)

    return infer_model(model_name(), provider)


def _output_format(model: "Model", schema: dict[str, Any]) -> "ModelRequestParameters":
    from pydantic_ai.models import ModelRequestParameters
    from pydantic_ai.output import OutputObjectDefinition
    from pydantic_ai.tools import ToolDefinition

    if model.profile.get("supports_json_schema_output"):
        answer = OutputObjectDefinition(schema, name="answer", strict=True)
        return ModelRequestParameters(output_mode="native", output_object=answer)
    tool = ToolDefinition(
        name="answer", description="Give your answer.", parameters_json_schema=schema, kind="output"
    )
    return ModelRequestParameters(output_mode="tool", output_tools=[tool], allow_text_output=False)


def _failure(error: "ModelAPIError") -> InferenceUnavailable | BudgetExceeded:
    from pydantic_ai import exceptions

    match error:
        case exceptions.ModelContextWindowExceededError():
            return BudgetExceeded(
                "The evidence does not fit the model's context. Lower POWERCONTEXT_EVIDENCE_BYTES."
            )
        case exceptions.ModelAuthenticationError():
            return InferenceUnavailable("The model endpoint refused POWERCONTEXT_MODEL_API_KEY.")
        case exceptions.ModelHTTPError(status_code=status) if status in (408, 429) or status >= 500:
            return TransientFault(
                f"The model endpoint answered HTTP {status}.", wait_seconds=error.retry_after
            )
        case exceptions.ModelHTTPError(status_code=status):
            return InferenceUnavailable(f"The model endpoint answered HTTP {status}.")
        case exceptions.ModelRequestTimeout() | exceptions.ModelTimeoutError():
            return TransientFault("The model did not answer in time.")
        case exceptions.ModelConnectionError():
            return TransientFault("The model endpoint could not be reached.")
        case _:
            return InferenceUnavailable("The endpoint did not answer as a model. Check its base URL.")
