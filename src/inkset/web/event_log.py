"""The event log: the newest events as they were applied, and how many there were of each type."""

from collections import Counter, deque

import msgspec

from inkset.conversation.events import Event, TurnAccepted
from inkset.web.markup import html
from inkset.web.patches import Patch, Regions

LOG_SECONDS = 0.1
_ROWS = 200
_LONGEST_DETAIL = 120


class EventLog:
    def __init__(self) -> None:
        self.open = False
        self._counts: Counter[type[Event]] = Counter()
        self._unsent: deque[Event] = deque(maxlen=_ROWS)
        self._regions = Regions()

    def record(self, event: Event) -> None:
        self._counts[type(event)] += 1
        self._unsent.append(event)

    def draw(self) -> list[Patch]:
        first = self._counts.total() - len(self._unsent) + 1
        rows = [
            html('<li value="{}"><b>{}</b> {}</li>', number, event.type, _detail(event))
            for number, event in enumerate(self._unsent, first)
        ]
        self._unsent.clear()
        counts = (
            html("<li>{} <b>{}</b></li>", kind.__struct_config__.tag, count)
            for kind, count in self._counts.items()
        )
        return [*self._regions.fill("counts", html("{}", counts)), ("log", "".join(rows), _ROWS)]


def _detail(event: Event) -> str:
    values = (event.prompt.text,) if isinstance(event, TurnAccepted) else _told(event)
    clipped = [value[:_LONGEST_DETAIL] if isinstance(value, str) else value for value in values]
    detail = msgspec.json.encode(clipped).decode()[1:-1]
    return detail if len(detail) <= _LONGEST_DETAIL else detail[:_LONGEST_DETAIL] + "…"


def _told(event: Event) -> tuple[object, ...]:
    fields = msgspec.structs.asdict(event).items()
    return tuple(value for name, value in fields if value and name not in ("turn", "parent"))
