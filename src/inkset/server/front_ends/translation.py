"""What a client has yet to be told of an answer. Each format says how to spell it.

It compares parts, not events, so a turn reads the same live, replayed or from a snapshot.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from inkset.conversation.errors import Error
from inkset.conversation.messages import Message, Part, Tokens, ToolCall
from inkset.conversation.reducer import Change
from inkset.conversation.turns import Turn
from inkset.display.labels import CALL_STATES
from inkset.server.front_ends.ids import Approval

Flow = Literal["text", "reasoning", "tool_call"]
_FENCED = ("code", "artifact", "data")
_LONGEST_DELTA = 1_000_000  # characters: AG-UI's client refuses an event of 10 MB
_encode = msgspec.json.Encoder().encode


@dataclass(slots=True)
class Told:
    """How much of a part the client has."""

    index: int
    part: Part
    length: int = 0
    delta: bytes | None = None  # while it is open: the bytes of a delta, up to its text
    closed: bool = False
    answered: bool = False
    progress: tuple[str, float | None] = ("", None)

    @property
    def flows(self) -> bool:
        """Whether it is sent as it grows. Any other part is sent whole."""
        return self.part.kind in ("text", "reasoning") or self.part.call is not None

    @property
    def flow(self) -> Flow:
        if self.part.call:
            return "tool_call"
        return "reasoning" if self.part.kind == "reasoning" else "text"


class Translation(ABC):
    def __init__(self, conversation: str, turn: Turn, file_url: Callable[[Part], str]) -> None:
        self.conversation = conversation
        self.turn = turn
        self.file_url = file_url
        self.earlier_usage = Tokens()
        self._told: dict[str, Told] = {}
        self._frames: list[bytes] = []
        self._status = ""
        self._customs = 0

    def go_on_from(self, held: Message, decided: Collection[int]) -> None:
        """The client has `held`, but not the results of the calls at these indexes."""
        for index, part in enumerate(held.parts):
            told = self._told[part.id] = Told(index, part, closed=not part.streaming)
            told.length = len(part.text) if told.flows else 0
            told.answered = bool(
                part.call and part.call.result is not None and index not in decided
            )
        self._customs, self.earlier_usage = len(held.custom), held.usage

    def start(self) -> bytes:
        self.write_start()
        return self._take()

    def advance(self, changes: list[Change]) -> bytes:
        previous = None
        for _, _, part, closed in changes:
            for other in closed:
                self._tell(other)
            if part is not None and part is not previous:
                self._tell(previous := part)
        answer = self.turn.answer
        if answer.status != self._status:
            self._status = answer.status
            self.write_signal("inkset:status", {"text": answer.status})
        if len(answer.custom) > self._customs:
            for custom in answer.custom[self._customs :]:
                self.write_signal(custom.name, custom.data)
            self._customs = len(answer.custom)
        return self._take()

    def end(self, error: Error | None) -> bytes:
        """Close all that is open, and say how the turn stands."""
        for told in self._told.values():
            if error and not (told.closed or told.flows):
                self._tell_whole(told)
            self._close(told)
        if error:
            self.write_error(error)
        elif self.turn.state == "waiting":
            parts = self.turn.answer.parts
            waiting = [self._told[part.id] for part in self.turn.answer.undecided]
            self.write_pause({Approval(self.turn.id, t.index, len(parts)).id: t for t in waiting})
        else:
            self.write_end()
        return self._take()

    def outcome(self) -> dict[str, Any]:
        answer = self.turn.answer
        facts = {
            "state": self.turn.state,
            "usage": answer.usage if answer.requests else None,
            "finish": answer.finish,
            "model": answer.metadata.get("model"),
            "followUps": answer.follow_ups,
        }
        return {name: value for name, value in facts.items() if value}

    def write(self, type: str, **fields: Any) -> None:
        """Both clients refuse a `null` where a field is optional, so it is left out."""
        given = {name: value for name, value in fields.items() if value is not None}
        self._frames.append(b"data: %b\n\n" % _encode({"type": type, **given}))

    def _take(self) -> bytes:
        frames = b"".join(self._frames)
        self._frames.clear()
        return frames

    def _tell(self, part: Part) -> None:
        if (told := self._told.get(part.id)) is None:
            index = len(self._told)
            told = self._told[part.id] = Told(index, part, self.length_held(index))
        told.part = part
        if not told.flows:
            if part.steps or not (part.streaming or told.closed):
                self._tell_whole(told)
            return
        if part.call and told.delta is None and not told.closed:
            self._open(told)
        if not (part.call and told.closed):
            self._grow(told, part.text)
        if not part.streaming:
            self._close(told)
        if part.call and not told.answered:
            self._tell_course(told, part.call)

    def _tell_whole(self, told: Told) -> None:
        if told.part.kind in _FENCED:
            self._grow(told, told.part.plain_text)
            self._close(told)
        else:
            self.write_part(told)
            told.closed = True

    def _tell_course(self, told: Told, call: ToolCall) -> None:
        if call.state not in ("preparing", "waiting", "running"):
            told.answered = True
            # A declined call gets its result later, and a replay must read as the live stream did.
            result = None if call.state == "declined" else call.result
            result = CALL_STATES[call.state] if result is None else result
            self.write_result(told, call, result)
        elif (call.progress, call.fraction) != told.progress:
            told.progress = (call.progress, call.fraction)
            progress = {"toolCallId": self.call_id(told), "text": call.progress}
            self.write_signal("inkset:progress", {**progress, "fraction": call.fraction})

    def _open(self, told: Told) -> bytes:
        told.delta = b"data: %b" % _encode(self.write_opening(told)).removesuffix(b'""}')
        return told.delta

    def _grow(self, told: Told, text: str) -> None:
        while told.length < len(text):
            piece = text[told.length : told.length + _LONGEST_DELTA]
            head = told.delta or self._open(told)
            self._frames.append(b"%b%b}\n\n" % (head, _encode(piece)))
            told.length += len(piece)

    def _close(self, told: Told) -> None:
        if told.delta is not None:
            self.write_closing(told)
        told.delta, told.closed = None, True

    def length_held(self, index: int) -> int:
        """The characters of a part that the client has from an earlier request."""
        return 0

    def call_id(self, told: Told) -> str:
        return told.part.id

    def described(self, part: Part) -> dict[str, Any]:
        """A part that the format has no word for."""
        url = {"url": self.file_url(part)} if "file" in part.attributes else {}
        steps = {"steps": part.steps} if part.steps else {}
        return {**part.attributes, **url, **steps, "text": part.text}

    @abstractmethod
    def write_start(self) -> None: ...

    @abstractmethod
    def write_opening(self, told: Told) -> dict[str, str]:
        """Open a part, and return an empty delta of it, whose last field is the text."""

    @abstractmethod
    def write_closing(self, told: Told) -> None: ...

    @abstractmethod
    def write_result(self, told: Told, call: ToolCall, result: str) -> None: ...

    @abstractmethod
    def write_part(self, told: Told) -> None:
        """A whole part, in place of any earlier copy."""

    @abstractmethod
    def write_signal(self, name: str, data: Any) -> None:
        """Something for listeners, which is no part of a message."""

    @abstractmethod
    def write_pause(self, approvals: dict[str, Told]) -> None: ...

    @abstractmethod
    def write_end(self) -> None: ...

    @abstractmethod
    def write_error(self, error: Error) -> None: ...
