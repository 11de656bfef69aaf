"""Tasks that last as long as a block."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

from inkset.conversation.errors import InksetError
from inkset.conversation.tick import next_tick

logger = logging.getLogger("inkset.engine")


@asynccontextmanager
async def running(work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    # A task group would wrap the block's own errors, such as a failed start, in a group.
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
        if not task.cancelled():
            task.result()


def repeating(
    work: Callable[[], Awaitable[float | None]], seconds: float
) -> AbstractAsyncContextManager[None]:
    """The work may return another number of seconds to wait."""
    return running(_repeat(work, seconds))


async def _repeat(work: Callable[[], Awaitable[float | None]], seconds: float) -> None:
    failing, clock = None, asyncio.get_running_loop().time
    while True:
        await asyncio.sleep(next_tick(now := clock(), seconds) - now)  # so all share one wake-up
        try:
            seconds = await work() or seconds
            failing = None
        except Exception as error:
            if failing != str(error):  # a store that stays down is reported once
                failing = str(error)
                logger.warning("%s", error, exc_info=not isinstance(error, InksetError))
