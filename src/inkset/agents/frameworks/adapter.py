"""What all adapters do: hold resources, bound the history, and explain a provider's failure."""

from collections.abc import AsyncGenerator, Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, aclosing
from typing import Any

from inkset.agents.frameworks.failures import provider_failure
from inkset.agents.model import ContextOverflow
from inkset.agents.reentrant import Reentrant
from inkset.agents.window import BYTES_PER_TOKEN, Window
from inkset.conversation.agent import Capacity, Request
from inkset.conversation.errors import InksetError
from inkset.conversation.events import Event, Metadata

Events = AsyncGenerator[Event | str, None]
Resources = Iterable[AbstractAsyncContextManager[Any]]
DEFAULT_CONTEXT_WINDOW = 16_384


class Adapter(Reentrant):
    def __init__(self, resources: Resources, context_window: int, require_finish: bool) -> None:
        super().__init__()
        if context_window < 1:
            message = f"context_window must be more than 0, not {context_window}."
            raise InksetError("bad_config", message)
        self._resources = list(resources)
        self._context_window = context_window
        self._require_finish = require_finish

    def _run(self, request: Request, tokens: int) -> Events:
        """One run of the framework's agent, with the history that fits in `tokens`."""
        raise NotImplementedError

    async def _open(self, stack: AsyncExitStack) -> None:
        for resource in self._resources:
            await stack.enter_async_context(resource)

    async def _revive(self) -> None:
        for resource in self._resources:
            if isinstance(resource, Reentrant):
                await resource._revive()

    async def capacity(self) -> Capacity:
        return Capacity(self._context_window * BYTES_PER_TOKEN)

    async def __call__(self, request: Request) -> Events:
        tokens, may_retry = self._context_window, bool(request.history)
        async with self:
            while True:
                try:
                    async with aclosing(self._run(request, tokens)) as events:
                        async for event in events:
                            may_retry = may_retry and isinstance(event, Metadata)
                            yield event
                    return
                except Exception as error:
                    failure = provider_failure(error)
                    if failure is None:
                        raise
                    if not (may_retry and isinstance(failure, ContextOverflow)):
                        raise failure from None
                    known = (tokens, failure.context_window or tokens, _history_tokens(request))
                    tokens, may_retry = min(known) // 2, False


def window_for(request: Request, tokens: int, model: str = "") -> Window:
    return Window(
        request, model=model, tokens=tokens, max_tokens=None, instructions="", tools=(), images=True
    )


def _history_tokens(request: Request) -> int:
    parts = [part for turn in request.history for part in turn.prompt.parts + turn.answer.parts]
    results = sum(len(part.call.result or "") for part in parts if part.call)
    return (results + sum(len(part.text) for part in parts)) // BYTES_PER_TOKEN
