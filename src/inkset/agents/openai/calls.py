"""Matches the pieces of tool calls, however a server numbers or repeats them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from inkset.agents.draft import new_call_id
from inkset.agents.openai.chunks import CallPiece, Function
from inkset.agents.text import is_json_object
from inkset.conversation import events as e


@dataclass(slots=True)
class _Call:
    id: str
    given_id: str | None
    index: int | None
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    started: bool = False
    named_last: bool = False  # whether its newest piece was a name alone

    @property
    def is_whole(self) -> bool:
        last = self.arguments[-1].rstrip() if self.arguments else ""
        return last.endswith("}") and is_json_object("".join(self.arguments))


class CallMatcher:
    """A call starts with its first arguments, because until then its name may still grow."""

    def __init__(self) -> None:
        self.calls: list[_Call] = []

    def feed(self, piece: CallPiece) -> Iterator[e.Event]:
        function = piece.function or Function()
        name, given = function.name or "", function.arguments
        text = msgspec.json.encode(given).decode() if isinstance(given, dict) else given or ""
        call = self._match(piece, name, text)
        if call is None or (name and call.started and name != call.name):
            if not (piece.id or name or text):
                return
            call = self._add(piece)
        elif text.lstrip().startswith("{") and call.is_whole:
            if text in ("{}", "".join(call.arguments)):
                text = ""  # the same call, said again
            elif name or call.named_last:
                name, call = call.name, self._add(piece)

        call.named_last = bool(name and not text)
        if not call.started and name != call.name:
            call.name += name
        if text:
            call.arguments.append(text)
        if call.started and text:
            yield e.ToolArgumentsDelta(text, call.id)
        elif call.name and not call.started and (call.arguments or piece.extra_content):
            yield from self._start(through=call)
        if piece.extra_content and call.started:
            yield e.PartCompleted(call.id, {"extra_content": piece.extra_content})

    def finish(self) -> Iterator[e.Event]:
        return self._start(through=None)

    def _match(self, piece: CallPiece, name: str, text: str) -> _Call | None:
        newest_first = self.calls[::-1]
        by_index = [call for call in newest_first if piece.index in (None, call.index)]
        by_id = [call for call in newest_first if piece.id and call.given_id == piece.id]
        if name:
            found = [c for c in by_index if not piece.id or c.given_id in (None, piece.id)]
        else:
            found = [call for call in by_id if call in by_index] or by_id or by_index
        if found:
            return found[0]
        # Under a fresh id or index, what cannot begin a call goes on with the unfinished one.
        midway = text and not text.lstrip().startswith("{") if name else not piece.id
        newest = next(iter(by_index or newest_first), None)
        return newest if midway and newest and not newest.is_whole else None

    def _add(self, piece: CallPiece) -> _Call:
        is_free = all(call.id != piece.id for call in self.calls)
        id = piece.id if piece.id and is_free else new_call_id()
        self.calls.append(_Call(id, piece.id or None, piece.index))
        return self.calls[-1]

    def _start(self, through: _Call | None) -> Iterator[e.Event]:
        """Start calls in the order in which the model made them."""
        for call in self.calls:
            if not call.started and (call.name or through is None):
                call.started = True
                yield e.ToolCallStarted(call.id, call.name or "unnamed")
                if call.arguments:
                    yield e.ToolArgumentsDelta("".join(call.arguments), call.id)
            if call is through:
                return
