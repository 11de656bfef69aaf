"""Turns the updates of a Microsoft Agent Framework run into events."""

import json
from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from agent_framework import AgentResponseUpdate, Content

from inkset.agents.frameworks.calls import Calls
from inkset.agents.frameworks.failures import broken_call, cut_stream
from inkset.conversation import events as e
from inkset.conversation.errors import InksetError
from inkset.conversation.parts import file_part
from inkset.conversation.turns import new_id


class UpdateEvents:
    def __init__(self, calls: Calls, require_finish: bool) -> None:
        self.asked: dict[str, dict[str, Any]] = {}  # the native request of each call that waits
        self._calls = calls
        self._require_finish = require_finish
        self._reasoning: str | None = None  # the open part
        self._reported = self._earlier = (0, 0)  # tokens: a run's reports are running totals
        self._begin_response()

    def _begin_response(self) -> None:
        self._id = new_id()[:8]
        self._heard = False
        self._finish: str | None = None
        self._arguments: dict[str, list[str]] = {}
        self._earlier = self._reported

    def of(self, update: AgentResponseUpdate) -> Iterator[e.Event | str]:
        if not update.contents and (thought := _unparsed_reasoning(update)):
            yield from self._think(thought)
        for content in update.contents:
            if content.type == "text":
                self._heard = True
                if self._reasoning and content.text:
                    yield from self._stop_thinking()
                yield content.text or ""
            else:
                yield from self._other(content)
        if update.finish_reason:
            self._finish = str(update.finish_reason)
            if not self.failure():
                yield from map(e.ToolCallReady, self._arguments)

    def end(self) -> Iterator[e.Event]:
        self._heard = not self.asked  # a run that does not wait ends with a response
        if failure := self.failure():
            raise failure
        if self._finish and not self.asked:
            yield e.Finish(self._finish)

    def failure(self) -> InksetError | None:
        """What is wrong with the newest response, once it is over."""
        if self._require_finish and self._heard and not self._finish:
            return cut_stream()
        return broken_call(self._finish, self._arguments.values())

    def _other(self, content: Content) -> Iterator[e.Event]:
        match content.type:
            case "text_reasoning" if content.text:
                yield from self._think(content.text)
            case "function_call":
                yield from self._call(content)
            case "function_result" | "function_approval_request":
                if failure := self.failure():
                    raise failure
                self._begin_response()
                yield from self._outcome(content)
            case "usage":
                yield self._usage(content)
            case "data" if content.uri:
                data = b64decode(content.uri.partition(",")[2])
                yield file_part("output", data, content.media_type)
            case "error":
                yield e.Notice(content.message or "The agent reported an error.")

    def _think(self, text: str) -> Iterator[e.Event]:
        self._heard = True
        self._reasoning = self._reasoning or new_id()[:8]
        yield e.ReasoningDelta(text, self._reasoning)

    def _stop_thinking(self) -> Iterator[e.Event]:
        if self._reasoning:
            yield e.PartCompleted(self._reasoning)
            self._reasoning = None

    def _call(self, piece: Content) -> Iterator[e.Event]:
        self._heard = True
        if self._calls.ids.get(key := _key(piece)) not in self._arguments:
            yield from self._stop_thinking()
            yield self._calls.start(key, piece.name or "", self._id)
            # The result for an unknown tool has only the provider's id.
            self._calls.ids[piece.call_id or key] = self._calls.ids[key]
        pieces = self._arguments.setdefault(id := self._calls.ids[key], [])
        text = piece.arguments or ""
        text = text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)
        if piece.merge_mode == "replace":  # the whole of what came in pieces
            shown = "".join(pieces)
            text = text.removeprefix(shown) if text.startswith(shown) else ""
        pieces.append(text)
        yield e.ToolArgumentsDelta(text, id)

    def _outcome(self, content: Content) -> Iterator[e.Event]:
        if call := content.function_call:
            if _key(call) not in self._calls.ids:  # a hosted tool asks without a call before
                yield from self._call(call)
                self._begin_response()
            self.asked[id := self._calls.ids[_key(call)]] = content.to_dict()
            yield e.ApprovalRequested(id)
        elif shown := self._calls.ids.get(_key(content)):
            yield e.ToolResult(shown, str(content.result or ""), content.exception is not None)

    def _usage(self, content: Content) -> e.Usage:
        details = content.usage_details or {}
        read, written = details.get("input_token_count"), details.get("output_token_count")
        base = (0, 0) if content.merge_mode == "replace" else self._reported
        self._reported = base[0] + (read or 0), base[1] + (written or 0)
        (read, written), earlier = self._reported, self._earlier
        return e.Usage(read - earlier[0], written - earlier[1], self._id)


def _key(call: Content) -> str:
    """The framework's own id tells apart the calls to which a provider gave the same."""
    return call.id or call.call_id or ""


def _unparsed_reasoning(update: AgentResponseUpdate) -> str | None:
    """The chat-completions client drops the field in which compatible servers reason."""
    chunk = getattr(update.raw_representation, "raw_representation", None)
    delta = getattr(next(iter(getattr(chunk, "choices", None) or ()), None), "delta", None)
    thought = getattr(delta, "reasoning_content", None) or getattr(delta, "reasoning", None)
    return thought if isinstance(thought, str) else None
