"""Anthropic, Google and OpenAI's Responses API, reached through Pydantic AI's model layer."""

import asyncio
import os
from collections.abc import AsyncGenerator, Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import Any, cast

from inkset.agents.frameworks.calls import Calls
from inkset.agents.frameworks.failures import cut_stream, provider_failure
from inkset.agents.model import Context, ContextOverflow, Settings, Traits
from inkset.agents.openai.endpoint import Endpoint, checked_url, openai_endpoint
from inkset.agents.openai.failures import error_in_stream
from inkset.agents.reentrant import Reentrant
from inkset.conversation.errors import InksetError, missing_extra
from inkset.conversation.events import Event
from inkset.conversation.messages import Message

# Each provider's own address, and the variables that can move it and that hold its key.
_HOMES = {
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_BASE_URL", ["ANTHROPIC_API_KEY"]),
    "google": (
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    ),
}
_RESPONSES = "openai-responses"


class PydanticModel(Reentrant):
    """Pydantic AI and the provider's SDK are imported when the model is entered."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__()
        self._provider, _, self._name = name.partition(":")
        self._settings = settings
        if self._provider not in (*_HOMES, _RESPONSES):
            raise InksetError(
                "bad_config",
                f"There is no provider {self._provider!r}. Use openai, ollama, local, anthropic, "
                f"google or {_RESPONSES}, or openai with --base-url for a compatible server.",
            )

    async def _open(self, stack: AsyncExitStack) -> None:
        self._endpoint = endpoint = _endpoint(self._provider, self._name, self._settings)
        try:
            import httpx2

            http = httpx2.AsyncClient(
                verify=endpoint.trust(),
                proxy=endpoint.proxy(),
                trust_env=False,
                timeout=None,  # `stream` keeps the time
                limits=httpx2.Limits(max_connections=None),
            )
            self._model = _build(self._provider, endpoint, await stack.enter_async_context(http))
        except ImportError as error:
            raise missing_extra(f"{self._provider}:{self._name}", "pydantic-ai") from error

    async def traits(self) -> Traits:
        return Traits(context_window=self._model.context_window)

    async def stream(self, context: Context) -> AsyncGenerator[Event | str, None]:
        from inkset.agents.frameworks.pydantic_parts import ResponseEvents, was_cut

        translate, heard = ResponseEvents(Calls(Message())), False
        silence, first = self._settings.silence_timeout, self._settings.first_token_timeout
        now = asyncio.get_running_loop().time
        deadline = now() + first
        try:
            with self._explained():
                async with AsyncExitStack() as stack:
                    async with asyncio.timeout_at(deadline):
                        stream = await stack.enter_async_context(self._request(context))
                    happenings = aiter(stream)
                    while True:
                        async with asyncio.timeout_at(now() + silence if heard else deadline):
                            if (happened := await anext(happenings, None)) is None:
                                break
                        heard = True
                        for event in translate.of(happened):
                            yield event
                    response = stream.get()
        except TimeoutError:
            silent = f"fell silent for {silence:g}" if heard else f"did not start in {first:g}"
            raise InksetError("provider_timeout", f"The model {silent} s.") from None
        if was_cut(response):
            raise cut_stream()
        if response.finish_reason == "error":  # such as Gemini's MALFORMED_FUNCTION_CALL
            raise error_in_stream(response.provider_details.get("finish_reason", "error"))
        for event in translate.end(response):
            yield event

    def _request(self, context: Context) -> Any:
        from pydantic_ai.direct import model_request_stream
        from pydantic_ai.messages import InstructionPart
        from pydantic_ai.models import ModelRequestParameters
        from pydantic_ai.settings import ModelSettings
        from pydantic_ai.tools import ToolDefinition

        from inkset.agents.frameworks.pydantic_parts import native_messages

        settings = self._settings
        options = {
            "temperature": settings.temperature,
            "max_tokens": settings.max_tokens,
            "max_retries": settings.retries,
            "extra_headers": dict(settings.headers) or None,
            "extra_body": dict(settings.extra_body) or None,
            "openai_store": False if self._provider == _RESPONSES else None,  # we keep the history
        }
        parameters = ModelRequestParameters(
            instruction_parts=[InstructionPart(text) for text in [context.instructions] if text],
            function_tools=[
                ToolDefinition(
                    name=tool.name,
                    description=tool.description,
                    parameters_json_schema=tool.parameters,
                )
                for tool in context.tools
            ],
        )
        given = {name: value for name, value in options.items() if value is not None}
        return model_request_stream(
            self._model,
            native_messages(context.messages),
            model_settings=cast("ModelSettings", given),
            model_request_parameters=parameters,
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if (failure := provider_failure(error)) is None:
                raise
            headers = [
                word for value in self._settings.headers.values() for word in value.split()[-1:]
            ]
            message = self._endpoint.fit_to_show(failure.message, *headers)
            if isinstance(failure, ContextOverflow):
                raise ContextOverflow(message, failure.context_window) from None
            raise InksetError(failure.code, message) from None


def _endpoint(provider: str, name: str, settings: Settings) -> Endpoint:
    """A provider's own key goes only to its own address."""
    if provider == _RESPONSES:
        return openai_endpoint(name, settings)
    default, moved, variables = _HOMES[provider]
    home = checked_url(os.environ.get(moved) or default)
    url = checked_url(settings.base_url) if settings.base_url else home
    at_home = url.origin() == home.origin()
    allowed = ["INKSET_API_KEY"] * bool(settings.base_url) + variables * at_home
    key = settings.api_key or next(filter(None, map(os.environ.get, allowed)), None)
    if not key and url.origin() == checked_url(default).origin():
        raise InksetError("bad_config", f"{provider}:{name} needs a key. Set {variables[0]}.")
    return Endpoint(name, url, key and key.strip())


def _build(provider: str, endpoint: Endpoint, http: Any) -> Any:
    from pydantic_ai.models import infer_model
    from pydantic_ai.providers import infer_provider_class

    # With no key at all, an SDK would take the one in the environment to any address.
    options = {
        "api_key": endpoint.key or "none",
        "base_url": str(endpoint.url),
        "http_client": http,
    }
    return infer_model(
        f"{provider}:{endpoint.name}", lambda kind: infer_provider_class(kind)(**options)
    )
