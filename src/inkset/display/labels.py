"""The words that every interface shows: statuses, footers, and one-line summaries of parts."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from inkset.conversation.messages import CallState, Message, Part, ToolCall
from inkset.conversation.turns import IN_CONTEXT, UNDER_WAY, State, Turn

Tone = Literal["idle", "busy", "good", "warning", "bad"]


class StatusLine(NamedTuple):
    text: str
    tone: Tone


READY = StatusLine("Ready", "idle")
CONNECTING = StatusLine("Connecting", "busy")
SENDING = StatusLine("Sending", "busy")
RECONNECTING = StatusLine("Reconnecting", "warning")
DISCONNECTED = StatusLine("Disconnected", "bad")
UNCONFIRMED = StatusLine("Reconnecting; completion unconfirmed", "warning")
FAILED = StatusLine("Failed", "bad")
_TURN_STATUSES: dict[State, StatusLine] = {
    "queued": StatusLine("Queued", "idle"),
    "running": StatusLine("Generating", "busy"),
    "waiting": StatusLine("Waiting for approval", "warning"),
    "completed": StatusLine("Completed and saved", "good"),
    "stopped": StatusLine("Stopped and saved", "good"),
    "canceled": StatusLine("Canceled", "idle"),
}
_CUTS = {"length": "Cut off at the token limit", "content_filter": "Cut off by a content filter"}
CALL_STATES: dict[CallState, str] = {
    "preparing": "Preparing",
    "waiting": "Needs approval",
    "running": "Running",
    "done": "Done",
    "failed": "Failed",
    "declined": "Declined",
    "skipped": "Not run",
    "unknown": "Outcome unknown",
}
_CALL_TONES: dict[CallState, Tone] = {
    "preparing": "busy",
    "waiting": "warning",
    "running": "busy",
    "done": "good",
    "failed": "bad",
    "declined": "idle",
    "skipped": "idle",
    "unknown": "warning",
}


def turn_status(turn: Turn, *, connected: bool = True) -> StatusLine:
    if turn.state == "failed":
        return (
            FAILED._replace(text=f"{FAILED.text}: {turn.error.message}") if turn.error else FAILED
        )
    return UNCONFIRMED if turn.state in UNDER_WAY and not connected else _TURN_STATUSES[turn.state]


def call_status(call: ToolCall) -> StatusLine:
    status = StatusLine(CALL_STATES[call.state], _CALL_TONES[call.state])
    ran = call.approved and call.state in ("done", "failed")
    return status._replace(text=f"{status.text}, approved") if ran else status


def brief(status: StatusLine) -> StatusLine:
    """Without a failure's reason, for where the turn's own card gives that."""
    return FAILED if status.text.startswith(FAILED.text) else status


def no_conversations(query: str) -> str:
    return "Nothing matches." if query.strip() else "No conversations yet."


def footer(answer: Message) -> list[str]:
    """The model, the usage and any cut: the facts that stand beside an answer's outcome."""
    usage = answer.usage
    facts = [
        str(answer.metadata.get("model", "")),
        f"{usage.input:,} in, {usage.output:,} out" if answer.requests else "",
        _CUTS.get(answer.finish or "", ""),
    ]
    return list(filter(None, facts))


def size_label(size: int) -> str:
    if size < 1024:
        return f"{size} B"
    return f"{size / 1024:.0f} KiB" if size < 1024**2 else f"{size / 1024**2:.1f} MiB"


def part_summary(part: Part) -> str:
    """A part in a line, for an interface that has no view of it."""
    name = part.attributes.get("title") or part.attributes.get("name") or ""
    match part.kind:
        case "image" | "file":
            size = part.attributes.get("size")
            return f"{name} ({size_label(size)})" if isinstance(size, int) else str(name)
        case "artifact" | "component" | "data":
            return f"{part.kind.capitalize()}: {name}" if name else part.kind.capitalize()
    return part.text or part.kind


class ContextMeter(NamedTuple):
    used: int
    window: int
    left_out: frozenset[str]  # the turns that no longer reach the model

    @property
    def fraction(self) -> float:
        return min(1.0, self.used / self.window)

    @property
    def text(self) -> str:
        return f"{self.used:,} of {self.window:,} tokens ({self.fraction:.0%})"


def context_meter(branch: Sequence[Turn]) -> ContextMeter | None:
    """How full the window was at the newest answer that tells."""
    for index in reversed(range(len(branch))):
        turn, answer = branch[index], branch[index].answer
        window = answer.metadata.get("context_window")
        if turn.state in IN_CONTEXT and answer.requests and isinstance(window, int) and window > 0:
            ids = [earlier.id for earlier in branch[: index + 1]]
            first = answer.metadata.get("context_from")
            left_out = ids[: ids.index(first)] if first in ids else []
            last = next(reversed(answer.requests.values()))
            return ContextMeter(last.input + last.output, window, frozenset(left_out))
    return None
