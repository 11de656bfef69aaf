"""Turns the bytes of a streamed chat completion into events, with no I/O."""

import json
from typing import Any

import msgspec

from inkset.agents.openai.calls import CallMatcher
from inkset.agents.openai.chunks import CallPiece, Chunk, Delta, PlainChunk, TokenCounts
from inkset.agents.openai.failures import error_in_stream
from inkset.agents.openai.reasoning import ThinkBlock, merge_details, reasoning_in
from inkset.agents.openai.sse import MAX_EVENT_BYTES, EventSplitter
from inkset.conversation import events as e
from inkset.conversation.errors import InksetError
from inkset.conversation.turns import new_id

_decode = msgspec.json.Decoder(Chunk).decode
_decode_plain = msgspec.json.Decoder(PlainChunk).decode
_FAILURES = ("error", "abort", "insufficient_system_resource")  # as finish reasons
_KEEP_ALIVES = (b"", b"null", b"ping", b"keep-alive", b"keepalive")


class StreamReader:
    """A failure is left in `error`, not raised, so that the text before it is not lost."""

    def __init__(self, *, return_reasoning: bool = False) -> None:
        self.error: InksetError | None = None
        self.finish: str | None = None
        self.done = False  # nothing after `[DONE]` or an error counts
        self._return_reasoning = return_reasoning
        self._splitter = EventSplitter()
        self._unframed: bytearray | None = bytearray()  # the body, until it shows an event
        self._events: list[e.Event | str] = []
        self._think = ThinkBlock()
        self._answering = False  # whether text needs no more than passing on
        self._mid_text = False
        self._mergeable = True
        self._reasoning: str | None = None  # the id of the newest reasoning part
        self._reasoning_open = False
        self._details: list[dict[str, Any]] = []
        self._calls = CallMatcher()
        self._usage: TokenCounts | None = None

    def feed(self, piece: bytes) -> list[e.Event | str]:
        # Nearly every read is whole events of plain text, which need none of the rest.
        if self._mid_text and (text := _plain_text(piece)):
            return [text]
        events = self._events = []
        try:
            for data in self._splitter.feed(piece):
                self._read(data)
        except InksetError as error:
            self.error, self.done = error, True
        if self._unframed is not None and len(self._unframed) < MAX_EVENT_BYTES:
            self._unframed += piece
        self._mid_text = self._answering and self._splitter.between_events and not self.done
        return events

    def end(self, broken: InksetError | None = None) -> list[e.Event | str]:
        """The last events. `broken` says why the body did not end cleanly."""
        events = self._events = []
        whole = bytes(self._unframed or b"").strip()
        try:
            for data in [whole] if whole.startswith(b"{") else self._splitter.finish():
                self._read(data)
        except InksetError as error:
            if not isinstance(error, _Unreadable):  # which is only where the body was cut
                self.error = error
        if not (self.error or self.finish or self.done):
            self.error = broken or _unfinished(whole if self._unframed else b"")
        self._add(*self._think.flush())
        events += self._calls.finish()
        if self._details and self._has_output():
            # They can come last, or with no readable reasoning, so any part may hold them.
            holder = self._reasoning or next((call.id for call in self._calls.calls), None)
            events.append(e.PartCompleted(holder, {"reasoning_details": self._details}))
        if usage := self._usage:
            events.append(e.Usage(usage.prompt_tokens or 0, usage.completion_tokens or 0))
        if self.finish and not self.error:
            events.append(e.Finish(self.finish))
        return events

    def _read(self, data: bytes) -> None:
        if self.done:
            return
        try:
            chunk = _decode(data)
        except (ValueError, RecursionError):
            chunk = self._decode_unusual(data)
        self._unframed = None
        if chunk.usage and (chunk.usage.prompt_tokens or chunk.usage.completion_tokens):
            self._usage = chunk.usage
        if chunk.choices:
            choice = chunk.choices[0]
            if delta := choice.delta or (None if self._has_output() else choice.message):
                self._read_delta(delta)
            if choice.finish_reason or choice.error:
                if choice.error or choice.finish_reason in _FAILURES:
                    raise error_in_stream(choice.error or chunk.error or choice.finish_reason)
                self.finish = None if choice.finish_reason == "null" else choice.finish_reason
        if chunk.error or chunk.object == "error":
            raise error_in_stream(chunk.error or json.loads(data))

    def _decode_unusual(self, data: bytes) -> Chunk:
        if (word := data.strip()) == b"[DONE]" or word in _KEEP_ALIVES:
            self.done = word == b"[DONE]"
            return Chunk()
        # msgspec refuses half of a surrogate pair. The engine joins halves at a delta's edges.
        self._mergeable = False
        try:
            return msgspec.convert(json.loads(data), Chunk, strict=False)
        except (ValueError, RecursionError) as error:
            message = f"The model server sent a chunk that cannot be read: {error}"
            raise _Unreadable("provider_error", message) from None

    def _read_delta(self, delta: Delta) -> None:
        if (
            delta.reasoning_content
            or delta.reasoning
            or delta.reasoning_text
            or delta.reasoning_details
        ):
            merge_details(self._details, delta.reasoning_details or [])
            self._add_reasoning(*reasoning_in(delta))
        if content := delta.content or delta.refusal:
            if not isinstance(content, str):
                self._read_typed_parts(content)
            elif not self._answering:
                self._add(*(("", content) if self._think.passed else self._think.feed(content)))
            elif self._events and self._mergeable and isinstance(self._events[-1], str):
                self._events[-1] += content  # what one read brought is one delta
            else:
                self._events.append(content)
        if delta.tool_calls or delta.function_call:
            self._add(*self._think.flush())
            self._close_reasoning()
            for piece in delta.tool_calls or [CallPiece(function=delta.function_call)]:
                self._events += self._calls.feed(piece)

    def _read_typed_parts(self, parts: list[dict[str, Any]]) -> None:
        for part in parts:
            match part:
                case {"type": "thinking", "thinking": list(pieces)}:
                    texts = (piece.get("text") for piece in pieces if isinstance(piece, dict))
                    self._add_reasoning("".join(filter(None, texts)))
                case {"type": "thinking", "thinking": str(text)}:
                    self._add_reasoning(text)
                case {"text": str(text)} | {"refusal": str(text)}:
                    self._read_delta(Delta(text))

    def _add(self, reasoning: str, text: str) -> None:
        self._add_reasoning(reasoning)
        if text:
            self._close_reasoning()
            self._events.append(text)
            self._answering = self._think.passed

    def _add_reasoning(self, text: str, field: str | None = None) -> None:
        if not text:
            return
        if not self._reasoning_open:
            self._reasoning, self._reasoning_open, self._answering = new_id()[:8], True, False
            attributes = {"field": field} if field and self._return_reasoning else {}
            self._events.append(e.PartStarted("reasoning", self._reasoning, attributes))
        self._events.append(e.ReasoningDelta(text, self._reasoning))

    def _close_reasoning(self) -> None:
        if self._reasoning_open:
            self._reasoning_open = False
            self._events.append(e.PartCompleted(self._reasoning))

    def _has_output(self) -> bool:
        return bool(self._answering or self._reasoning or self._calls.calls)


def _plain_text(piece: bytes) -> str | None:
    if piece[:6] != b"data: " or piece[-2:] != b"\n\n" or 13 in piece:  # a CR ends a line too
        return None
    text = ""
    try:
        for data in piece[6:-2].split(b"\n\ndata: "):
            if 10 in data:
                return None
            text += _decode_plain(data).choices[0].delta.content
    except (ValueError, RecursionError):
        return None
    return text


class _Unreadable(InksetError):
    pass


def _unfinished(unframed: bytes) -> InksetError:
    if unframed.startswith(b"<"):
        message = "The model server answered with a web page. Check the base URL: most end in /v1."
        return InksetError("provider_error", message)
    return InksetError("truncated", "The model server ended its answer before it was finished.")
