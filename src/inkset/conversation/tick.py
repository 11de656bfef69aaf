"""The tick on which deltas are committed, and so on which anyone can see them."""

import asyncio
from collections.abc import Callable
from contextvars import ContextVar

# A little over the 50 ms between two renders, so that a render never has to wait for its time:
# text is read, committed and drawn in one wake-up, which costs much less than two.
TICK_SECONDS = 0.053
_LOOP_TURNS = 3  # to poll the sockets, to run the tasks that they wake, and to commit


def next_tick(now: float, seconds: float = TICK_SECONDS) -> float:
    """The next of the ticks that are about `seconds` apart. Anyone can keep in step with them."""
    period = max(1, round(seconds / TICK_SECONDS)) * TICK_SECONDS
    # A loop rounds its timers, so `now` may be just short of the tick that has rung.
    return ((now + 0.001) // period + 1) * period


class Ticker:
    """Ticks, `offset` seconds after the usual ones. It is silent until somebody asks for one."""

    def __init__(self, offset: float, commit: Callable[[], None]) -> None:
        self.loop = asyncio.get_running_loop()
        self._offset = offset
        self._commit = commit
        self._releases: list[Callable[[], None]] = []
        self._asked = False

    def ask(self, release: Callable[[], None] | None = None) -> None:
        """Ask for the next tick. What `release` then lets a socket bring is in that commit."""
        if release:
            self._releases.append(release)
        if not self._asked:
            self._asked = True
            self.loop.call_at(next_tick(self.loop.time() - self._offset) + self._offset, self._ring)

    def _ring(self) -> None:
        releases, self._releases, self._asked = self._releases, [], False
        self._commit_after(_LOOP_TURNS)
        for release in releases:
            release()

    def _commit_after(self, turns: int) -> None:
        if turns:
            self.loop.call_soon(self._commit_after, turns - 1)
        else:
            self._commit()


run_ticker: ContextVar[Ticker | None] = ContextVar("run_ticker", default=None)


def current_ticker() -> Ticker | None:
    """In an agent's task, the ticker by which its deltas are committed."""
    ticker = run_ticker.get()
    # A tool's thread inherits the context, and may run a loop of its own.
    return ticker if ticker and ticker.loop is asyncio.get_running_loop() else None
