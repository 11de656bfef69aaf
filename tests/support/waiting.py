"""Tests wait for conditions, never for a length of time."""

import asyncio
import inspect
import time

PATIENCE = 45


def wait_until(condition):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.01)
    return value


async def until(condition):
    """The same in async code, where the condition may be async too."""
    deadline = time.monotonic() + PATIENCE
    while True:
        value = condition()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        assert time.monotonic() < deadline, "The condition never held."
        await asyncio.sleep(0.005)
