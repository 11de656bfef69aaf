"""Responses that last: they notice at once when their reader leaves."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from inkset.conversation.wire import HEARTBEAT, HEARTBEAT_SECONDS
from inkset.server.replies import PRIVATE

UNBUFFERED = {**PRIVATE, "x-accel-buffering": "no"}


@asynccontextmanager
async def interruptible() -> AsyncIterator[Callable[[], None]]:
    """A block that ends quietly when the function that it is given is called."""
    try:
        async with asyncio.timeout(None) as scope:
            yield lambda: None if scope.expired() else scope.reschedule(0)
    except TimeoutError:
        if not scope.expired():
            raise


@asynccontextmanager
async def until_left(
    receive: Receive, on_leave: Callable[[], object] | None = None
) -> AsyncIterator[None]:
    """A block that ends when the client leaves, even while nothing is being sent."""

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        if on_leave:
            on_leave()
        interrupt()

    async with interruptible() as interrupt:
        watching = asyncio.create_task(watch())
        try:
            yield
        finally:
            watching.cancel()


class Stream(Response):
    """Sends `frames`. Its status waits for the first, so an error until then is an error reply."""

    def __init__(
        self,
        frames: AsyncGenerator[bytes, None],
        media_type: str = "text/event-stream",
        *,
        headers: dict[str, str] | None = None,
        on_leave: Callable[[], object] | None = None,
    ) -> None:
        self.media_type = media_type
        self.init_headers(UNBUFFERED | (headers or {}))
        self._frames = frames
        self._on_leave = on_leave

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with until_left(receive, self._on_leave), aclosing(self._frames) as frames:
            first = await anext(frames)
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await send({"type": "http.response.body", "body": first, "more_body": True})
            beating = asyncio.create_task(self._beat(send))
            try:
                # In a task of its own, a frame need not resume each router and guard above us.
                await asyncio.create_task(self._send_rest(send))
            finally:
                beating.cancel()
            await send({"type": "http.response.body"})

    async def _send_rest(self, send: Send) -> None:
        async for frame in self._frames:
            await send({"type": "http.response.body", "body": frame, "more_body": True})

    async def _beat(self, send: Send) -> None:
        while self.media_type == "text/event-stream":
            await asyncio.sleep(HEARTBEAT_SECONDS)
            await send({"type": "http.response.body", "body": HEARTBEAT, "more_body": True})
