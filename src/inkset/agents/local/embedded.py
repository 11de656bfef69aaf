"""The embedded model as `Assistant` reaches it: the OpenAI reader, at its current endpoint."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import replace

from inkset.agents.local.model import DEFAULT_CONTEXT_WINDOW, LocalModel
from inkset.agents.model import Context, Settings, Traits
from inkset.agents.openai.endpoint import Endpoint, checked_url
from inkset.agents.openai.model import OpenAIModel
from inkset.agents.reentrant import Reentrant
from inkset.conversation.errors import InksetError
from inkset.conversation.events import Event

_TIME_TO_DIE = 0.25  # a process closes its port a little before it is seen to have ended


class EmbeddedModel(Reentrant):
    """Each request has a reader of its own, because a new process has a new port and key."""

    def __init__(self, spec: str, settings: Settings, context_window: int | None) -> None:
        super().__init__()
        self._local = LocalModel(spec, context_window=context_window or DEFAULT_CONTEXT_WINDOW)
        # Allowed several calls at once, a tiny model invents them until its tokens run out.
        extra_body = {"parallel_tool_calls": False, **settings.extra_body}
        self._settings = replace(settings, extra_body=extra_body, retries=0)
        self._retries = settings.retries  # ours, because the reader's would go to the old port

    async def _open(self, stack: AsyncExitStack) -> None:
        await stack.enter_async_context(self._local)
        async with self._reader() as reader:
            self._traits = await reader.traits()

    async def traits(self) -> Traits:
        return self._traits

    async def stream(self, context: Context) -> AsyncGenerator[Event | str, None]:
        heard = False
        for retries_left in range(self._retries, -1, -1):
            try:
                async with (
                    self._reader() as reader,
                    aclosing(reader.stream(context)) as events,
                ):
                    async for event in events:
                        heard = True
                        yield event
                return
            except InksetError as error:
                if error.code not in ("provider_unreachable", "truncated"):
                    raise
                if heard or not retries_left:
                    message = "The embedded model's process ended. The next turn starts another."
                    raise InksetError("model_unavailable", message) from None
            await asyncio.sleep(_TIME_TO_DIE)

    @asynccontextmanager
    async def _reader(self) -> AsyncIterator[OpenAIModel]:
        async with self._local as served:
            endpoint = Endpoint(served.name, checked_url(served.base_url), served.api_key)
            async with OpenAIModel(endpoint, self._settings) as reader:
                yield reader
