"""From a model's name to the `Model` that reaches it. A provider's code loads on first use."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import replace

from inkset.agents.model import Model, Settings
from inkset.agents.openai.endpoint import Endpoint, checked_url, ollama_endpoint, openai_endpoint
from inkset.agents.openai.model import OpenAIModel
from inkset.conversation.errors import InksetError


def check_name(name: str, base_url: str | None) -> None:
    provider, _, model = name.partition(":")
    if name != "local" and not (provider and model):
        raise InksetError(
            "bad_config",
            f"{name!r} is not PROVIDER:MODEL. Try openai:NAME, ollama:NAME, "
            "anthropic:NAME, or local for the embedded model.",
        )
    if provider == "local" and base_url:
        message = "A base URL needs the name of a model there: pass --model openai:NAME."
        raise InksetError("bad_config", message)


def model_named(name: str, settings: Settings, context_window: int | None) -> Model:
    provider, _, model = name.partition(":")
    match provider:
        case "openai":
            return OpenAIModel(lambda: nullcontext(openai_endpoint(model, settings)), settings)
        case "ollama":
            return OpenAIModel(
                lambda: nullcontext(ollama_endpoint(model, settings)), settings, ollama=True
            )
        case "local":
            # Allowed several calls at once, a tiny model invents them until its tokens run out.
            extra_body = {"parallel_tool_calls": False, **settings.extra_body}
            settings = replace(settings, extra_body=extra_body)
            return OpenAIModel(lambda: _embedded(name, context_window), settings)
    from inkset.agents.pydantic_models import PydanticModel

    return PydanticModel(name, settings)


@asynccontextmanager
async def _embedded(name: str, context_window: int | None) -> AsyncIterator[Endpoint]:
    from inkset.agents.local import LocalModel

    size = {"context_window": context_window} if context_window else {}
    async with LocalModel(name, **size) as served:
        yield Endpoint(served.name, checked_url(served.base_url), served.api_key)
