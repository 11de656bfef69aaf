"""The reducer's rules for one answer: which part an event goes to, and what it does there."""

from typing import Any

from inkset.conversation import events as e
from inkset.conversation.messages import (
    CallState,
    CustomEvent,
    Message,
    Part,
    Step,
    StepState,
    Tokens,
    ToolCall,
)

DELTA_KINDS: dict[type[e.Delta], str] = {
    e.TextDelta: "text",
    e.ReasoningDelta: "reasoning",
    e.DataDelta: "data",
    e.ToolArgumentsDelta: "tool_call",
}
_IMPLICIT = "~"  # starts the id of a part that a delta opened, so that a snapshot remembers it
_UNFINISHED_CALLS: dict[CallState, CallState] = {
    "preparing": "skipped",
    "waiting": "skipped",
    "running": "unknown",
}


class AnswerBuilder:
    def __init__(self, answer: Message) -> None:
        self._answer = answer
        self._parts = {part.id: part for part in answer.parts}
        self._open = {part.id: part for part in answer.parts if part.streaming}

    def apply(self, event: e.Event) -> tuple[Part | None, tuple[Part, ...]]:
        """The part that changed, and any others that were closed."""
        if isinstance(event, e.Delta):
            return self._grow(event), ()
        match event:
            case e.ToolCallStarted(call_id, name, attributes) if call_id not in self._parts:
                implicit = [part for part in self._open.values() if part.id.startswith(_IMPLICIT)]
                closed = tuple(map(self._close, implicit))
                part = self._add("tool_call", call_id, "", attributes, streaming=True)
                part.call = ToolCall(name, "preparing")
                return part, closed
            case e.ToolCallReady() | e.ApprovalRequested() | e.ToolProgress() | e.ToolResult():
                return self._advance_call(event), ()
            case e.Plan() | e.StepStarted() | e.StepEnded():
                return self._advance_plan(event), ()
        return self._apply_other(event), ()

    def decide(self, call_id: str, approved: bool) -> Part | None:
        part = self._parts.get(call_id)
        if part and part.call:
            part.call.approved = approved
            part.call.state = "running" if approved else "declined"
        return part

    def end(self, *, waiting: bool = False) -> tuple[Part, ...]:
        """Close all that is open, and return the parts that changed."""
        self._answer.status = ""
        changed = dict(self._open)
        for part in self._answer.parts:
            self._close(part)
            if part.call and part.call.state in _UNFINISHED_CALLS:
                unclaimed = waiting and part.call.approved  # it runs only after the last decision
                part.call.state = "skipped" if unclaimed else _UNFINISHED_CALLS[part.call.state]
                changed[part.id] = part
            for step in part.steps:
                if step.state in ("pending", "running"):
                    step.state = "skipped"
        return tuple(changed.values())

    def _grow(self, delta: e.Delta) -> Part | None:
        if not delta.text:
            return None
        kind = DELTA_KINDS[type(delta)]
        if delta.part_id is not None:
            part = self._parts.get(delta.part_id) or self._add(kind, delta.part_id, streaming=True)
        else:
            part = self._newest_open(kind) or self._add(kind, self._id(_IMPLICIT), streaming=True)
        # With one reference to a string, CPython appends in place instead of copying it.
        text, part.text = part.text, ""
        text += delta.text
        part.text = text
        self._answer.status = ""
        return part

    def _apply_other(self, event: e.Event) -> Part | None:
        answer = self._answer
        match event:
            case e.PartStarted(kind, id, attributes, text, streaming) if id not in self._parts:
                return self._add(kind, id, text, attributes, streaming=streaming)
            case e.PartCompleted(id, attributes):
                if part := self._parts.get(id or next(reversed(self._open), "")):
                    part.attributes.update(attributes)
                    return self._close(part)
            case e.Citation(title, url, quote):
                return self._add("citation", None, quote, {"title": title, "url": url})
            case e.Notice(message, code):
                return self._add("notice", None, message, {"code": code})
            case e.Metadata(values):
                answer.metadata.update(values)
            case e.Usage(input, output, request):
                total, old = answer.usage, answer.requests.get(request, Tokens())
                answer.requests[request] = Tokens(input, output)
                answer.usage = Tokens(
                    total.input + input - old.input, total.output + output - old.output
                )
            case e.Finish(reason):
                answer.finish = reason
            case e.Status(text):
                answer.status = text
            case e.FollowUps(prompts):
                answer.follow_ups = list(prompts)
            case e.Custom(name, data):
                answer.custom.append(CustomEvent(name, data))
        return None

    def _advance_call(
        self, event: e.ToolCallReady | e.ApprovalRequested | e.ToolProgress | e.ToolResult
    ) -> Part | None:
        part = self._parts.get(event.call_id)
        if part is None or (call := part.call) is None:
            return None
        match event:
            case e.ToolCallReady(_, attributes):
                part.attributes.update(attributes)
                if call.state == "preparing":
                    call.state = "running"
            case e.ApprovalRequested(_, question) if call.question is None:
                call.state, call.question = "waiting", question
            case e.ToolProgress(_, text, fraction):
                call.progress, call.fraction = text, fraction
            case e.ToolResult(_, text, failed):
                call.result, call.progress, call.fraction = text, "", None
                if call.state != "declined":
                    call.state = "failed" if failed else "done"
        return self._close(part)

    def _advance_plan(self, event: e.Plan | e.StepStarted | e.StepEnded) -> Part:
        part = self._newest_open("plan") or self._add("plan", streaming=True)
        if isinstance(event, e.Plan):
            begun = [step for step in part.steps if step.state != "pending"]
            titles = {step.title for step in begun}
            part.steps = begun + [Step(title) for title in event.steps if title not in titles]
            return part
        state: StepState = event.state if isinstance(event, e.StepEnded) else "running"
        for step in part.steps:
            if step.title == event.title and step.state in ("pending", "running"):
                step.state = state
                break
        else:
            part.steps.append(Step(event.title, state))
        return part

    def _newest_open(self, kind: str) -> Part | None:
        for part in reversed(self._open.values()):
            if part.kind == kind:
                return part
        return None

    def _id(self, mark: str) -> str:
        return f"{mark}{len(self._answer.parts)}"

    def _add(
        self,
        kind: str,
        id: str | None = None,
        text: str = "",
        attributes: dict[str, Any] | None = None,
        *,
        streaming: bool = False,
    ) -> Part:
        part = Part(id or self._id("#"), kind, text, streaming, dict(attributes or {}))
        self._answer.parts.append(part)
        self._parts[part.id] = part
        if streaming:
            self._open[part.id] = part
        return part

    def _close(self, part: Part) -> Part:
        part.streaming = False
        self._open.pop(part.id, None)
        return part
