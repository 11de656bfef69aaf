"""An answer as the AI SDK's UI message stream: only the chunks that versions 6 and 7 both know."""

import re
from typing import Any

import msgspec

from inkset.conversation.errors import Error
from inkset.conversation.messages import ToolCall
from inkset.server.front_ends.translation import Told, Translation

_REASONS = {None: "stop", "stop": "stop", "length": "length", "content_filter": "content-filter"}
# The client's JSON parser fails the whole stream on a key that could pollute a prototype.
_REFUSED_KEY = re.compile(rb'"(__proto__|prototype)":')


class AiSdkChunks(Translation):
    def end(self, error: Error | None) -> bytes:
        return super().end(error) + b"data: [DONE]\n\n"

    def write_start(self) -> None:
        ours = {"conversation": self.conversation, "turn": self.turn.id, "state": "running"}
        self.write("start", messageId=self.turn.id, messageMetadata=ours)

    def write_opening(self, told: Told) -> dict[str, str]:
        if call := told.part.call:
            self._write_call("tool-input-start", told, toolName=call.name)
            return {"type": "tool-input-delta", "toolCallId": told.part.id, "inputTextDelta": ""}
        self.write(f"{told.flow}-start", id=str(told.index))
        return {"type": f"{told.flow}-delta", "id": str(told.index), "delta": ""}

    def write_closing(self, told: Told) -> None:
        if call := told.part.call:
            arguments = _value(told.part.text.strip() or "{}")
            self._write_call("tool-input-available", told, toolName=call.name, input=arguments)
        else:
            self.write(f"{told.flow}-end", id=str(told.index))

    def write_result(self, told: Told, call: ToolCall, result: str) -> None:
        if call.state == "done":
            self._write_call("tool-output-available", told, output=_value(result))
        elif call.state == "declined":
            self.write("tool-output-denied", toolCallId=told.part.id)
        else:
            self._write_call("tool-output-error", told, errorText=result)

    def write_part(self, told: Told) -> None:
        part, id = told.part, str(told.index)
        described = self.described(part)
        url, title = str(described.get("url", "")), str(described.get("title", ""))
        if part.kind == "citation" and url.startswith(("https://", "http://")):
            self.write("source-url", sourceId=id, url=url, title=title)
        elif part.kind == "citation":
            self.write("source-document", sourceId=id, mediaType="text/plain", title=title)
        elif part.kind in ("image", "file") and "file" in part.attributes:
            media_type = str(described.get("media_type", "application/octet-stream"))
            name = str(described.get("name", "file"))
            self.write("file", url=url, mediaType=media_type, filename=name)
        else:
            self.write(f"data-{part.kind}", id=id, data=_readable(described))

    def write_signal(self, name: str, data: Any) -> None:
        self.write(f"data-{name}", data={} if data is None else _readable(data), transient=True)

    def write_pause(self, approvals: dict[str, Told]) -> None:
        for id, told in approvals.items():
            self.write(
                "tool-approval-request",
                approvalId=id,
                toolCallId=told.part.id,
                approvalDescriptor={"question": told.part.call and told.part.call.question},
            )
        self.write("finish", finishReason="tool-calls", messageMetadata=self.outcome())

    def write_end(self) -> None:
        if self.turn.state == "completed":
            reason = _REASONS.get(self.turn.answer.finish, "other")
            self.write("finish", finishReason=reason, messageMetadata=self.outcome())
        else:
            self.write("message-metadata", messageMetadata=self.outcome())
            self.write("abort")

    def write_error(self, error: Error) -> None:
        self.write("message-metadata", messageMetadata={**self.outcome(), "error": error})
        self.write("error", errorText=error.message)  # the client reads nothing after it

    def _write_call(self, type: str, told: Told, **fields: Any) -> None:
        # Without `providerExecuted`, the client takes the call for one that it should run.
        self.write(type, toolCallId=told.part.id, providerExecuted=True, **fields)


def _value(text: str) -> Any:
    """A JSON object or array as itself, and any other text as text."""
    try:
        value = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return text
    return _readable(value) if isinstance(value, dict | list) else text


def _readable(value: Any) -> Any:
    encoded = msgspec.json.encode(value)
    return encoded.decode() if _REFUSED_KEY.search(encoded) else value
