"""Matches the pieces of tool calls, however a server numbers or repeats them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from inkset.agents.openai.chunks import CallPiece, Function
from inkset.agents.text import is_json_object
from inkset.conversation import events as e
from inkset.conversation.turns import new_id


@dataclass(slots=True)
class _Call:
    id: str
    given_id: str | None
    index: int | None
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    started: bool = False


class CallMatcher:
    """A call starts with its first arguments, because until then its name may still grow."""

    def __init__(self) -> None:
        self.calls: list[_Call] = []

    def feed(self, piece: CallPiece) -> Iterator[e.Event]:
        function = piece.function or Function()
        name, arguments = function.name or "", function.arguments
        text = msgspec.json.encode(arguments).decode() if isinstance(arguments, dict) else arguments
        call = self._match(piece)
        if call is None or _begins_another(call, piece, name, text or ""):
            if not (piece.id or name or text):
                return
            is_free = piece.id and all(other.id != piece.id for other in self.calls)
            call = _Call(piece.id if piece.id and is_free else new_id(), piece.id, piece.index)
            self.calls.append(call)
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

    def _match(self, piece: CallPiece) -> _Call | None:
        newest_first = self.calls[::-1]
        by_index = [call for call in newest_first if piece.index in (None, call.index)]
        by_id = [call for call in newest_first if piece.id and call.given_id == piece.id]
        if not (piece.function and piece.function.name):
            # With no name it goes on with some call, even under a fresh id or a fresh index.
            both = [call for call in by_id if call in by_index]
            unfinished = [call for call in newest_first[:1] if not (piece.id or _is_whole(call))]
            return next(iter(both or by_id or by_index or unfinished), None)
        same = (call for call in by_index if not piece.id or call.given_id in (None, piece.id))
        return next(same, None)


def _is_whole(call: _Call) -> bool:
    last = call.arguments[-1].rstrip() if call.arguments else ""
    return last.endswith("}") and is_json_object("".join(call.arguments))


def _begins_another(call: _Call, piece: CallPiece, name: str, text: str) -> bool:
    """Whether a piece that has a call's index and id, or none, is a new call all the same."""
    if not name:
        return False
    if call.started and name != call.name:
        return True
    unnumbered_repeat = not text and piece.id in (None, "", call.given_id)
    return not unnumbered_repeat and _is_whole(call)
