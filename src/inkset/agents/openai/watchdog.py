"""A deadline that moves with every read, for the price of setting a number."""

import asyncio
from collections.abc import Callable
from time import monotonic


class Watchdog:
    """Calls `expire` once `deadline` has passed. It looks at least every `period` seconds."""

    def __init__(self, deadline: float, period: float, expire: Callable[[], None]) -> None:
        self.deadline = deadline
        self._period = period
        self._expire = expire
        self._watch()

    def shorten(self, seconds: float) -> None:
        self.deadline = min(self.deadline, monotonic() + seconds)
        self.cancel()
        self._watch()

    def cancel(self) -> None:
        self._timer.cancel()

    def _watch(self) -> None:
        wait = min(self._period, self.deadline - monotonic())
        self._timer = asyncio.get_running_loop().call_later(wait, self._look)

    def _look(self) -> None:
        if monotonic() >= self.deadline:
            self._expire()
        else:
            self._watch()
