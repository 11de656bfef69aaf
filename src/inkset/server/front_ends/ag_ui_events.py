"""An answer as AG-UI events. Each part is a message, named for its turn."""

from collections.abc import Callable
from typing import Any, NamedTuple

from inkset.conversation.errors import Error
from inkset.conversation.messages import Part, ToolCall
from inkset.conversation.turns import Turn
from inkset.server.front_ends.ids import part_id, turn_named
from inkset.server.front_ends.translation import Told, Translation

_DECISION = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}},
    "required": ["approved"],
}


class Run(NamedTuple):
    thread: str
    id: str
    lengths: dict[str, int]  # of the messages that the client holds
    calls: dict[str, str]  # the message that holds each of its tool calls


class AgUiEvents(Translation):
    def __init__(
        self, run: Run, conversation: str, turn: Turn, file_url: Callable[[Part], str]
    ) -> None:
        super().__init__(conversation, turn, file_url)
        self._run = run
        self._run_ids = {"threadId": run.thread, "runId": run.id}

    def length_held(self, index: int) -> int:
        # The client appends to a message that it has, so a replay would double its text.
        part = self.turn.answer.parts[index]
        return 0 if part.call else self._run.lengths.get(part_id(self.turn.id, index), 0)

    def call_id(self, told: Told) -> str:
        # The client looks a call up in all its messages, and ours are unique only in a turn.
        holder = self._run.calls.get(told.part.id)
        taken = holder is not None and turn_named(holder) != self.turn.id
        return self._id(told) if taken else told.part.id

    def write_start(self) -> None:
        ours = {"conversation": self.conversation, "turn": self.turn.id}
        self.write("RUN_STARTED", **self._run_ids, metadata=ours)

    def write_opening(self, told: Told) -> dict[str, str]:
        id = self._id(told)
        if call := told.part.call:
            id, parent = self.call_id(told), self._caller(told.index)
            self.write(
                "TOOL_CALL_START", toolCallId=id, toolCallName=call.name, parentMessageId=parent
            )
            return {"type": "TOOL_CALL_ARGS", "toolCallId": id, "delta": ""}
        if told.flow == "reasoning":
            self.write("REASONING_START", messageId=id)
            self.write("REASONING_MESSAGE_START", messageId=id, role="reasoning")
            return {"type": "REASONING_MESSAGE_CONTENT", "messageId": id, "delta": ""}
        self.write("TEXT_MESSAGE_START", messageId=id, role="assistant")
        return {"type": "TEXT_MESSAGE_CONTENT", "messageId": id, "delta": ""}

    def write_closing(self, told: Told) -> None:
        match told.flow:
            case "tool_call":
                self.write("TOOL_CALL_END", toolCallId=self.call_id(told))
            case "reasoning":
                self.write("REASONING_MESSAGE_END", messageId=self._id(told))
                self.write("REASONING_END", messageId=self._id(told))
            case "text":
                self.write("TEXT_MESSAGE_END", messageId=self._id(told))

    def write_result(self, told: Told, call: ToolCall, result: str) -> None:
        self.write(
            "TOOL_CALL_RESULT",
            messageId=f"{self._id(told)}-result",
            toolCallId=self.call_id(told),
            content=result,
            role="tool",
            metadata={"state": call.state},
        )

    def write_part(self, told: Told) -> None:
        self.write(
            "ACTIVITY_SNAPSHOT",
            messageId=self._id(told),
            activityType=told.part.kind,
            content=self.described(told.part),
        )

    def write_signal(self, name: str, data: Any) -> None:
        self.write("CUSTOM", name=name, value={} if data is None else data)

    def write_pause(self, approvals: dict[str, Told]) -> None:
        interrupts = [
            {
                "id": id,
                "reason": "tool_call",
                "toolCallId": self.call_id(told),
                "message": told.part.call and told.part.call.question,
                "responseSchema": _DECISION,
            }
            for id, told in approvals.items()
        ]
        self._write_finished({"type": "interrupt", "interrupts": interrupts})

    def write_end(self) -> None:
        self._write_finished({"type": "success" if self.turn.state == "completed" else "cancelled"})

    def write_error(self, error: Error) -> None:
        self.write("RUN_ERROR", message=error.message, code=error.code, usage=self._usage())

    def _write_finished(self, outcome: dict[str, Any]) -> None:
        facts = {"outcome": outcome, "usage": self._usage(), "metadata": self.outcome()}
        self.write("RUN_FINISHED", **self._run_ids, **facts)

    def _usage(self) -> list[dict[str, int]] | None:
        """This run's alone: a turn that paused is several runs."""
        total, earlier = self.turn.answer.usage, self.earlier_usage
        input, output = total.input - earlier.input, total.output - earlier.output
        if input <= 0 and output <= 0:
            return None
        return [{"inputTokens": input, "outputTokens": output, "totalTokens": input + output}]

    def _id(self, told: Told) -> str:
        return part_id(self.turn.id, told.index)

    def _caller(self, index: int) -> str:
        """The message that a call belongs to: the text that led up to it, or else its own."""
        led_up = index > 0 and self.turn.answer.parts[index - 1].kind == "text"
        return part_id(self.turn.id, index - 1 if led_up else index)
