"""What a flow is, and how it keeps heavy work off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

from inkset.web.patches import Edit

A = TypeVar("A")
T = TypeVar("T")
LIGHT = 1024  # characters that are quicker to draw than to hand to a thread
SLICE = 16 * 1024  # characters that a flow is fed at once, so that readers take turns

# Not the loop's own pool, where drawing would make tools and attachments wait.
_threads = ThreadPoolExecutor(2, "inkset-drawing")


class Flow(Protocol):
    async def feed(self, text: str) -> list[Edit]: ...

    async def finish(self) -> list[Edit]: ...


async def computed(work: Callable[[A], T], argument: A, *, heavy: bool) -> T:
    if not heavy:
        return work(argument)
    return await asyncio.get_running_loop().run_in_executor(_threads, work, argument)
