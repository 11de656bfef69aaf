"""Turns bursts of text into a steady flow. It has no clock: time is an argument."""

import math
from collections import deque
from dataclasses import dataclass

from inkset.conversation.events import (
    Event,
    ReasoningDelta,
    TextDelta,
    TurnEnded,
    TurnPaused,
)

_LONGEST_BACKLOG_SECONDS = 1.0
_JOINER = "\u200d"


@dataclass(frozen=True, slots=True)
class Pacing:
    interval: float = 0.016
    drain: float = 0.150
    min_characters: int = 1
    max_characters: int = 48

    def __post_init__(self) -> None:
        if not (
            0 < self.interval <= self.drain and 1 <= self.min_characters <= self.max_characters
        ):
            raise ValueError("Pacing needs 0 < interval <= drain, and 1 <= min <= max characters.")

    def coarsened(self, interval: float) -> "Pacing":
        """The same speed in fewer, larger steps, for a painter that would not draw each one."""
        interval = min(max(interval, self.interval), self.drain)
        scale = interval / self.interval
        least, most = round(self.min_characters * scale), round(self.max_characters * scale)
        return Pacing(interval, self.drain, least, most)


@dataclass(slots=True)
class _Text:
    kind: type[TextDelta | ReasoningDelta]
    part_id: str | None
    pieces: list[str]


class Pacer:
    def __init__(self, pacing: Pacing) -> None:
        self._pacing = pacing
        self._queue: deque[Event | _Text] = deque()
        self._backlog = 0
        self._step = 0  # characters a tick, set when text arrives so that it drains evenly
        self._next_tick = -math.inf
        self._last_arrival = 0.0
        self._empty_by = math.inf

    @property
    def due(self) -> float | None:
        """When `release` next has something, if anything is held."""
        if not self._queue:
            return None
        return min(self._next_tick, self._empty_by) if self._backlog else -math.inf

    def push(self, event: Event, now: float) -> None:
        if isinstance(event, TextDelta | ReasoningDelta) and event.text:
            last = self._queue[-1] if self._queue else None
            if isinstance(last, _Text) and (last.kind, last.part_id) == (
                type(event),
                event.part_id,
            ):
                last.pieces.append(event.text)
            else:
                self._queue.append(_Text(type(event), event.part_id, [event.text]))
            self._backlog += len(event.text)
            self._step, self._last_arrival = self._even_step(), now
            if 0 < self._next_tick - now < self._pacing.interval / 4:
                self._next_tick = now  # which saves waking up for it
            return
        self._queue.append(event)
        if isinstance(event, TurnEnded) and event.state == "failed":
            self._empty_by = now
        elif isinstance(event, TurnEnded | TurnPaused):
            self.end(now)

    def end(self, now: float) -> None:
        """Nothing more is coming, so what is held leaves within one drain window."""
        self._empty_by = min(self._empty_by, now + self._pacing.drain)

    def release(self, now: float) -> list[Event]:
        if now >= self._empty_by:
            return self.flush()
        if now < self._next_tick or not self._backlog:
            return self._take(0, now)
        self._next_tick = now + self._pacing.interval
        ticks_left = max(1.0, (self._empty_by - now) / self._pacing.interval - 1)
        return self._take(max(self._step, math.ceil(self._backlog / ticks_left)), now)

    def flush(self) -> list[Event]:
        return self._take(self._backlog, math.inf)

    def _even_step(self) -> int:
        pacing = self._pacing
        step = math.ceil(self._backlog / round(pacing.drain / pacing.interval))
        step = min(max(step, pacing.min_characters), pacing.max_characters)
        return max(step, math.ceil(self._backlog * pacing.interval / _LONGEST_BACKLOG_SECONDS))

    def _take(self, budget: int, now: float) -> list[Event]:
        released: list[Event] = []
        queue = self._queue
        while queue:
            if not isinstance(head := queue[0], _Text):
                released.append(head)
            elif budget <= 0:
                break
            else:
                text = "".join(head.pieces)
                may_grow = len(queue) == 1 and now < self._last_arrival + self._pacing.drain
                if cut := _grapheme_end(text, budget, may_grow):
                    released.append(head.kind(text[:cut], head.part_id))
                budget -= cut
                self._backlog -= cut
                if cut < len(text):
                    head.pieces = [text[cut:]]
                    break
            queue.popleft()
        if not queue:
            self._empty_by = math.inf
        return released


def _grapheme_end(text: str, most: int, may_grow: bool) -> int:
    """Where to cut: after the last whole grapheme that fits, or else after the first."""
    around = text[most - 1 : most + 1] if most < len(text) else text[-1]
    if around.isascii() and around != "\r\n":
        return min(most, len(text))

    import regex  # slow to import, and most answers never need it

    end = 0
    for match in regex.finditer(r"\X", text):
        half_flag = len(match[0]) == 1 and "\U0001f1e6" <= match[0] <= "\U0001f1ff"
        unfinished = match.end() == len(text) and (half_flag or text[-1] == _JOINER)
        if (end and match.end() > most) or (unfinished and may_grow):
            break
        end = match.end()
    return end
