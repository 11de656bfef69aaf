"""An embedded model's endpoint, for as long as someone uses it."""

import asyncio
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from inkset.agents.local.child import Children, Endpoint
from inkset.agents.local.sharing import ask_host, is_shared
from inkset.agents.local.spec import parse
from inkset.agents.reentrant import Reentrant
from inkset.conversation.errors import InksetError

if TYPE_CHECKING:
    from openai import AsyncOpenAI

DEFAULT_CONTEXT_WINDOW = 4096


class LocalModel(Reentrant):
    """Serves a model from the first `async with` until the last one ends.

    If its process has died, the next `async with` starts another, with a new port and key.

    `spec` is `local`, `local:PATH` or `local:OWNER/REPO/FILE.gguf`. Give `base_url`, `api_key`
    and `name` to any OpenAI-compatible client, or `client` to a framework that takes OpenAI's.
    """

    def __init__(
        self, spec: str = "local", *, context_window: int = DEFAULT_CONTEXT_WINDOW
    ) -> None:
        super().__init__()
        self.spec = spec
        self.context_window = context_window
        self._endpoint: Endpoint | None = None
        self._client: AsyncOpenAI | None = None

    @property
    def base_url(self) -> str:
        return self._running().base_url

    @property
    def api_key(self) -> str:
        return self._running().api_key

    @property
    def name(self) -> str:
        return parse(self.spec).name

    @property
    def client(self) -> "AsyncOpenAI":
        """OpenAI's SDK, closed with the model. Unlike the SDK's default, it never uses a proxy."""
        from openai import AsyncOpenAI, DefaultAsyncHttpxClient

        self._client = self._client or AsyncOpenAI(
            base_url=self.base_url,
            api_key=self.api_key,
            http_client=DefaultAsyncHttpxClient(trust_env=False),
        )
        return self._client

    async def _open(self, stack: AsyncExitStack) -> None:
        self._source = parse(self.spec)
        self._children = Children()
        stack.callback(self._children.stop)
        stack.push_async_callback(self._forget)

    async def _revive(self) -> None:
        if is_shared():
            report = await ask_host(self._source, self.context_window)
        else:
            child = self._children.serving(self._source, self.context_window)
            report = await asyncio.to_thread(child.wait)
        self._endpoint = report.result()
        if self._client:  # a framework may have kept it
            self._client.base_url, self._client.api_key = self.base_url, self.api_key

    async def _forget(self) -> None:
        client, self._client, self._endpoint = self._client, None, None
        if client:
            await client.close()

    def _running(self) -> Endpoint:
        if self._endpoint is None:
            raise InksetError(
                "not_started", "The embedded model has an endpoint only inside `async with`."
            )
        return self._endpoint
