"""An embedded model's endpoint, for as long as someone uses it."""

import asyncio
from typing import Self

from inkset.agents.local.child import Child, Endpoint
from inkset.agents.local.sharing import ask_host, is_shared
from inkset.agents.local.spec import parse
from inkset.conversation.errors import InksetError


class LocalModel:
    """Serves a model from the first `async with` until the last one ends.

    `spec` is `local`, `local:PATH` or `local:OWNER/REPO/FILE.gguf`. Give `base_url`, `api_key`
    and `name` to any OpenAI-compatible client.
    """

    def __init__(self, spec: str = "local", *, context_window: int = 4096) -> None:
        self.spec = spec
        self.context_window = context_window
        self._users = 0
        self._starting = asyncio.Lock()
        self._child: Child | None = None
        self._endpoint: Endpoint | None = None

    @property
    def base_url(self) -> str:
        return self._running().base_url

    @property
    def api_key(self) -> str:
        return self._running().api_key

    @property
    def name(self) -> str:
        return parse(self.spec).name

    async def __aenter__(self) -> Self:
        self._users += 1
        try:
            async with self._starting:
                self._endpoint = self._endpoint or await self._start()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._users -= 1
        if not self._users:
            child, self._child, self._endpoint = self._child, None, None
            self._starting = asyncio.Lock()  # the next user may be on another event loop
            if child:
                child.stop()

    async def _start(self) -> Endpoint:
        source = parse(self.spec)
        if is_shared():
            return (await ask_host(source, self.context_window)).result()
        self._child = self._child or Child(source, self.context_window)
        return (await asyncio.to_thread(self._child.wait)).result()

    def _running(self) -> Endpoint:
        if self._endpoint is None:
            raise InksetError(
                "not_started", "The embedded model has an endpoint only inside `async with`."
            )
        return self._endpoint
