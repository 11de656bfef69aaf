"""What an agent has yielded since the last commit: checked, with adjacent deltas merged."""

import re

import msgspec

from inkset.conversation import events as e
from inkset.conversation.errors import Error, InksetError
from inkset.engine.commit import Lease
from inkset.store.log import Output

_SURROGATE = re.compile("[\ud800-\udfff]")
_EVENT_WEIGHT = 16  # so that an endless run of empty events also meets the limit

Target = tuple[type[e.Delta], str | None]


class Outbox:
    __slots__ = (
        "_events",
        "_halves",
        "_kind",
        "_part_id",
        "_pieces",
        "lease",
        "lost",
        "size",
        "taken",
    )

    def __init__(self, lease: Lease) -> None:
        self.lease = lease
        self._events: list[e.Event] = []
        self._kind: type[e.Delta] = e.TextDelta
        self._part_id: str | None = None
        self._pieces: list[str] = []
        self._halves: dict[Target, str] = {}
        self.size = 0  # of all that was ever added
        self.taken = 0
        self.lost: Error | None = None  # after a failed commit, more text would follow a gap

    @property
    def key(self) -> str:
        return self.lease.turn.key

    def add_delta(self, kind: type[e.Delta], text: str, part_id: str | None) -> None:
        if kind is not self._kind or part_id != self._part_id:
            self._merge()
            _checked(kind("", part_id))
            self._kind, self._part_id = kind, part_id
        if not isinstance(text, str):
            raise _invalid(f"a delta whose text is {type(text).__name__}")
        self._pieces.append(text)
        self.size += len(text)

    def add(self, event: object) -> None:
        if not isinstance(event, e.Event) or isinstance(event, e.EngineEvent):
            raise _invalid(f"a {type(event).__name__}, which is neither text nor an agent's event")
        self._merge()
        checked, size = _checked(event)
        self._events.append(checked)
        self.size += size + _EVENT_WEIGHT

    def finish(self) -> None:
        """Half a character whose other half never came is no text: it is marked as lost."""
        self._merge()
        self._events += (kind("\ufffd", part_id) for kind, part_id in self._halves)
        self._halves.clear()

    def take(self) -> Output:
        self._merge()
        events, self._events, self.taken = self._events, [], self.size
        turn = self.lease.turn
        return Output(turn.key, self.lease.token, turn.position, [] if self.lost else events)

    def _merge(self) -> None:
        if self._pieces:
            text = "".join(self._pieces)
            self._pieces.clear()
            if self._halves or (not text.isascii() and _SURROGATE.search(text)):
                text = self._join_halves(text)
            if text:
                self._events.append(self._kind(text, self._part_id))

    def _join_halves(self, text: str) -> str:
        """JSON spells an emoji as two escapes, which a provider may put in different deltas."""
        target = (self._kind, self._part_id)
        text = self._halves.pop(target, "") + text
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._halves[target] = text[:-1], text[-1]
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _checked(event: e.Event) -> tuple[e.Event, int]:
    """The event as it will be read back, so that nothing unreadable is ever stored."""
    try:
        data = e.encode_event(event)
        copy = e.decode_event(data)
    except (TypeError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise _invalid(f"a {type(event).__name__} that can't be stored ({error})") from error
    if copy is None:
        raise _invalid(f"a {type(event).__name__}; an event of your own is a Custom")
    return copy, len(data)


def _invalid(what: str) -> InksetError:
    return InksetError("invalid_event", f"The agent yielded {what}.")
