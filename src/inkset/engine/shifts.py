"""A crowd of turns is committed in shifts, spread over the tick.

Otherwise the last turn's text would wait while all the others were read, stored and sent.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from inkset.conversation.tick import TICK_SECONDS, Ticker
from inkset.engine.outbox import Outbox

SHIFT_TURNS = 128
_EIGHTHS = (0, 4, 2, 6, 1, 5, 3, 7)  # so that any first few are far apart


class Shift:
    def __init__(self, offset: float, commit: Callable[["Shift"], None]) -> None:
        self.ticker = Ticker(offset, lambda: commit(self))
        self.waiting: set[Outbox] = set()
        self.turns = 0

    def on_tick(self, outbox: Outbox) -> None:
        self.waiting.add(outbox)
        self.ticker.ask()


class Shifts:
    def __init__(self, commit: Callable[[Shift], None]) -> None:
        self._shifts = [Shift(TICK_SECONDS * eighth / 8, commit) for eighth in _EIGHTHS]

    @contextmanager
    def joined(self) -> Iterator[Shift]:
        with_room = (shift for shift in self._shifts if shift.turns < SHIFT_TURNS)
        shift = next(with_room, None) or min(self._shifts, key=lambda shift: shift.turns)
        shift.turns += 1
        try:
            yield shift
        finally:
            shift.turns -= 1
