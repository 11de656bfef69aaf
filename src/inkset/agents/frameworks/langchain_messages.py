"""Turns the LangChain messages that a graph streams into events."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, ToolMessage

from inkset.agents.frameworks.calls import Calls
from inkset.agents.frameworks.failures import broken_call, cut_stream
from inkset.conversation import events as e
from inkset.conversation.turns import new_id

# Each integration has its own words for how a response ended.
_FINISH_KEYS = ("finish_reason", "stop_reason", "done_reason", "stopReason", "status")
_REASONS = {
    "end_turn": "stop",
    "completed": "stop",
    "max_tokens": "length",
    "incomplete": "length",
    "tool_use": "tool_calls",
}


@dataclass(slots=True)
class _Response:
    id: str = field(default_factory=lambda: new_id()[:8])
    parts: dict[type[e.Delta], str] = field(default_factory=dict)
    calls: dict[object, str] = field(default_factory=dict)  # by the provider's index
    arguments: dict[str, list[str]] = field(default_factory=dict)
    tokens: tuple[int, int] = (0, 0)
    finish: str | None = None
    from_provider: bool = False


class MessageEvents:
    """Nodes can run side by side, so each response has parts of its own."""

    def __init__(self, calls: Calls, require_finish: bool) -> None:
        self._calls = calls
        self._require_finish = require_finish
        self._open: dict[str | None, _Response] = {}

    def of(self, message: BaseMessage) -> Iterator[e.Event]:
        if isinstance(message, AIMessage):
            response = self._open.get(message.id)
            if response is None:
                response = self._open[message.id] = _Response()
            yield from self._content(message, response)
            yield from self._report(message, response)
            if not isinstance(message, AIMessageChunk):
                for index, call in enumerate(message.tool_calls):
                    arguments = json.dumps(call["args"], ensure_ascii=False)
                    yield from self._call(response, index, call["id"], call["name"], arguments)
                yield from self._end(self._open.pop(message.id), streamed=False)
                return
            for piece in message.tool_call_chunks:
                slot = piece["id"] if piece["index"] is None else piece["index"]
                yield from self._call(response, slot, piece["id"], piece["name"], piece["args"])
            if message.chunk_position == "last":
                yield from self._end(self._open.pop(message.id), streamed=True)
        elif isinstance(message, ToolMessage) and (id := self._calls.ids.get(message.tool_call_id)):
            yield e.ToolResult(id, str(message.text), message.status == "error")

    def _content(self, message: AIMessage, response: _Response) -> Iterator[e.Event]:
        for kind, text in _texts(message):
            if not text:
                continue
            delta = e.TextDelta if kind == "text" else e.ReasoningDelta
            if delta not in response.parts:
                yield from _close_parts(response)
                response.parts[delta] = new_id()[:8]
            yield delta(text, response.parts[delta])

    def _report(self, message: AIMessage, response: _Response) -> Iterator[e.Event]:
        told = message.response_metadata
        response.from_provider = response.from_provider or "model_provider" in told
        if told.keys() - {"model_provider"}:
            if model := told.get("model_name"):
                yield e.Metadata({"model": model})
            reason = next(filter(None, map(told.get, _FINISH_KEYS)), "in_progress").lower()
            if reason != "in_progress":
                response.finish = _REASONS.get(reason, reason)
        if usage := message.usage_metadata:  # the chunks' figures add up
            read, written = response.tokens
            response.tokens = read + usage["input_tokens"], written + usage["output_tokens"]
            yield e.Usage(*response.tokens, response.id)

    def _call(
        self, response: _Response, slot: object, key: str | None, name: str | None, text: str | None
    ) -> Iterator[e.Event]:
        # Some servers give every call the same index.
        is_another = key and name and self._calls.ids.get(key) not in response.arguments
        if slot not in response.calls or is_another:
            yield from _close_parts(response)
            started = self._calls.start(key or "", name or "", response.id)
            response.calls[slot], response.arguments[started.call_id] = started.call_id, []
            yield started
        if text:
            response.arguments[response.calls[slot]].append(text)
            yield e.ToolArgumentsDelta(text, response.calls[slot])

    def _end(self, response: _Response, streamed: bool) -> Iterator[e.Event]:
        """Raising here keeps the graph from its next step, where the tools would run."""
        if streamed and self._require_finish and response.from_provider and not response.finish:
            raise cut_stream()
        if failure := broken_call(response.finish, response.arguments.values()):
            raise failure
        yield from _close_parts(response)
        yield from map(e.ToolCallReady, response.arguments)
        if response.finish:
            yield e.Finish(response.finish)


def _texts(message: AIMessage) -> list[tuple[str, str]]:
    if isinstance(message.content, str):
        # `content_blocks` is slow, and misses the reasoning that a subclass of ChatOpenAI adds.
        thought = message.additional_kwargs.get("reasoning_content")
        if isinstance(thought, str) or not message.additional_kwargs:
            return [("reasoning", thought or ""), ("text", message.content)]
    return [
        (str(block["type"]), str(block.get(block["type"]) or ""))
        for block in message.content_blocks
        if block["type"] in ("text", "reasoning")
    ]


def _close_parts(response: _Response) -> Iterator[e.Event]:
    yield from map(e.PartCompleted, response.parts.values())
    response.parts.clear()
