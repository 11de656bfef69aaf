"""Translates between Inkset's parts and Pydantic AI's, for its agents and for its models."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic_ai import messages as ai
from pydantic_core import to_json, to_jsonable_python

from inkset.agents.frameworks.calls import Calls
from inkset.agents.model import ModelMessage, UserMessage
from inkset.agents.text import cut_call
from inkset.conversation import events as e
from inkset.conversation.messages import Part
from inkset.conversation.parts import file_part
from inkset.conversation.turns import new_id

_ATTRIBUTE = "pydantic_ai"
_OPAQUE = ("id", "signature", "provider_name", "provider_details")
_Streamed = ai.TextPart | ai.ThinkingPart | ai.ToolCallPart


def native_messages(messages: Iterable[UserMessage | ModelMessage]) -> list[ai.ModelMessage]:
    native: list[ai.ModelMessage] = []
    for message in messages:
        if isinstance(message, UserMessage):
            native.append(ai.ModelRequest([ai.UserPromptPart(native_prompt(message))]))
            continue
        # Anthropic refuses a text that is all white space.
        kept = [part for part in message.parts if part.kind != "text" or part.text.strip()]
        parts = [_native_part(part) for part in kept]
        provider = next(filter(None, (part.provider_name for part in parts)), None)
        native.append(ai.ModelResponse(parts, provider_name=provider))
        if results := [
            ai.ToolReturnPart(
                call.name,
                call.result,
                part.id,
                outcome="failed" if call.state == "failed" else "success",
            )
            for part in message.parts
            if (call := part.call)
        ]:
            native.append(ai.ModelRequest(results))
    return native


def native_prompt(message: UserMessage) -> str | list[ai.UserContent]:
    images = [ai.BinaryContent(image.data, media_type=image.media_type) for image in message.images]
    return [*filter(None, [message.text]), *images] if images else message.text


def _native_part(part: Part) -> _Streamed:
    opaque = part.attributes.get(_ATTRIBUTE, {})
    if part.call:
        return ai.ToolCallPart(part.call.name, part.text, part.id, **opaque)
    return (ai.ThinkingPart if part.kind == "reasoning" else ai.TextPart)(part.text, **opaque)


def _attributes(part: _Streamed) -> dict[str, Any]:
    opaque = {name: value for name in _OPAQUE if (value := getattr(part, name, None))}
    return {_ATTRIBUTE: to_jsonable_python(opaque)} if opaque else {}


@dataclass(slots=True)
class _Shown:
    id: str
    delta: type[e.Delta]
    length: int = 0

    def grow(self, text: str) -> e.Delta:
        self.length += len(text)
        return self.delta(text, self.id)


class ResponseEvents:
    """The events of one streamed response."""

    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._id = new_id()[:8]
        self._shown: dict[int, _Shown] = {}

    def of(self, event: object) -> Iterator[e.Event]:
        match event:
            case ai.PartDeltaEvent(index=index, delta=delta) if index in self._shown:
                piece = getattr(delta, "content_delta", None) or getattr(delta, "args_delta", None)
                if isinstance(piece, str):  # arguments that come as a dict are shown at the end
                    yield self._shown[index].grow(piece)
            case ai.PartStartEvent(index=index, part=part) if isinstance(part, _Streamed):
                if index not in self._shown:  # or else it is a longer version of a known part
                    yield self._start(index, part)
                text = part.args if isinstance(part, ai.ToolCallPart) else part.content
                if isinstance(text, str) and (rest := text[self._shown[index].length :]):
                    yield self._shown[index].grow(rest)
            case ai.PartStartEvent(part=ai.FilePart(content=file)):
                yield file_part(file.identifier, file.data, file.media_type)
            case ai.PartEndEvent(index=index, part=ai.TextPart() | ai.ThinkingPart()):
                yield e.PartCompleted(self._shown[index].id)
            case ai.ModelResponseRejectedEvent():  # another attempt follows, numbered afresh
                self._shown.clear()

    def end(self, response: ai.ModelResponse) -> Iterator[e.Event]:
        """Opaque data is kept only from a whole response: providers refuse half of one."""
        parts = [part for part in response.parts if isinstance(part, _Streamed)]
        for index, part in zip(sorted(self._shown), parts, strict=False):
            shown = self._shown[index]
            if isinstance(part, ai.ToolCallPart):
                self._calls.ids[part.tool_call_id] = shown.id
                if cut := cut_call(response.finish_reason, [_as_written(part.args)]):
                    raise cut
                if not shown.length:
                    yield shown.grow(part.args_as_json_str())
            yield e.PartCompleted(shown.id, _attributes(part))
        yield from dict.fromkeys(_citations(parts))
        if response.usage.input_tokens or response.usage.output_tokens:
            yield e.Usage(response.usage.input_tokens, response.usage.output_tokens, self._id)
        reason = response.finish_reason or "stop"
        yield e.Finish("tool_calls" if reason == "tool_call" else reason)

    def _start(self, index: int, part: _Streamed) -> e.Event:
        if isinstance(part, ai.ToolCallPart):
            started = self._calls.start(part.tool_call_id, part.tool_name, self._id)
            self._shown[index] = _Shown(started.call_id, e.ToolArgumentsDelta)
            return started
        thinks = isinstance(part, ai.ThinkingPart)
        self._shown[index] = shown = _Shown(
            new_id()[:8], e.ReasoningDelta if thinks else e.TextDelta
        )
        return e.PartStarted("reasoning" if thinks else "text", shown.id)


def _as_written(arguments: object) -> str:
    """Pydantic AI's own methods would mend arguments that are missing or broken."""
    if not arguments:
        return ""
    return arguments if isinstance(arguments, str) else to_json(arguments).decode()


def _citations(parts: Iterable[_Streamed]) -> Iterator[e.Citation]:
    for part in parts:
        for citation in getattr(part, "citations", None) or ():
            for source in citation.sources:
                if isinstance(source, ai.WebCitationSource):
                    yield e.Citation(source.title or source.url, source.url)


def was_cut(response: ai.ModelResponse) -> bool:
    """Pydantic AI makes up a finish reason that a provider omits, but not these details."""
    told = (response.provider_details or {}).keys() & {"finish_reason", "refusal", "block_reason"}
    return response.provider_url is not None and not told
