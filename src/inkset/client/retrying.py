"""Which failures may pass, and how long to wait before trying again."""

import asyncio
import random
import time

from inkset.conversation.errors import InksetError

_PASSING = (
    "unreachable",
    "shutting_down",
    "overloaded",
    "store_busy",
    "store_failed",
    "store_full",
)
_FIRST_DELAY = 0.05
_LONGEST_DELAY = 2.0


def may_pass(error: InksetError) -> bool:
    return error.code in _PASSING


class Backoff:
    def __init__(self, patience: float) -> None:
        self._patience = patience
        self.reset()

    def reset(self) -> None:
        self._delay = _FIRST_DELAY
        self._failing_since: float | None = None

    async def wait(self) -> bool:
        """Wait before the next try, unless it has been failing for too long."""
        now = time.monotonic()
        self._failing_since = self._failing_since or now
        left = self._failing_since + self._patience - now
        if left <= 0:
            return False
        await asyncio.sleep(min(left, self._delay * random.uniform(0.5, 1)))
        self._delay = min(2 * self._delay, _LONGEST_DELAY)
        return True
