"""The reducer's inverse: events that bring one copy of a turn up to a newer one.

A reader that can only append gets these in place of a snapshot.
"""

from collections.abc import Iterator

from inkset.conversation import events as e
from inkset.conversation.answer import DELTA_KINDS
from inkset.conversation.messages import Message, Part, Step, ToolCall
from inkset.conversation.turns import Turn

_DELTAS = {kind: delta for delta, kind in DELTA_KINDS.items()}


def missing_events(held: Turn, newer: Turn) -> list[e.Event]:
    events: list[e.Event] = []
    answer = list(answer_events(held.answer, newer.answer, newer.id))
    if held.state in ("queued", "waiting") and (answer or newer.state in ("running", "completed")):
        events.append(e.TurnStarted(newer.id, newer.parent))
    events += answer
    match newer.state:
        case "waiting" if events or held.state != "waiting":
            events.append(e.TurnPaused(newer.id))
        case "completed" | "stopped" | "canceled" | "failed" if not held.ended:
            events.append(e.TurnEnded(newer.id, newer.state, newer.error))
    return events


def answer_events(held: Message, newer: Message, turn: str) -> Iterator[e.Event]:
    if newer.metadata != held.metadata:
        yield e.Metadata(newer.metadata)
    parts = {part.id: part for part in held.parts}
    for part in newer.parts:
        if (old := parts.get(part.id)) != part:
            yield from _part_events(old, part, turn)
    for custom in newer.custom[len(held.custom) :]:
        yield e.Custom(custom.name, custom.data)
    for request, tokens in newer.requests.items():
        if tokens != held.requests.get(request):
            yield e.Usage(tokens.input, tokens.output, request)
    if newer.follow_ups != held.follow_ups:
        yield e.FollowUps(newer.follow_ups)
    if newer.finish is not None and newer.finish != held.finish:
        yield e.Finish(newer.finish)
    if newer.status or held.status:
        yield e.Status(newer.status)


def _part_events(held: Part | None, part: Part, turn: str) -> Iterator[e.Event]:
    if held is None:
        yield (
            e.ToolCallStarted(part.id, part.call.name, part.attributes)
            if part.call
            else e.PartStarted(part.kind, part.id, part.attributes)
        )
        held = Part(part.id, part.kind, "", True, part.attributes)
    if text := part.text[len(held.text) :]:
        yield _DELTAS.get(part.kind, e.TextDelta)(text, part.id)
    if part.steps != held.steps:
        yield from _step_events(held.steps, part.steps)
    if part.call:
        yield from _call_events(held.call or ToolCall("", "preparing"), part.call, part, turn)
    elif not part.streaming and (held.streaming or held.attributes != part.attributes):
        yield e.PartCompleted(part.id, part.attributes)


def _call_events(held: ToolCall, call: ToolCall, part: Part, turn: str) -> Iterator[e.Event]:
    ready = call.state not in ("preparing", "skipped") or call.question is not None
    if held.state == "preparing" and ready:
        yield e.ToolCallReady(part.id, part.attributes)
    if call.question is not None and held.question is None:
        yield e.ApprovalRequested(part.id, call.question)
    if call.approved is not None and held.approved is None:
        yield e.ApprovalDecided(turn, part.id, call.approved)
    if call.result is not None and held.result is None:
        yield e.ToolResult(part.id, call.result, call.state != "done")
    elif (call.progress, call.fraction) != (held.progress, held.fraction):
        yield e.ToolProgress(part.id, call.progress, call.fraction)


def _step_events(held: list[Step], steps: list[Step]) -> Iterator[e.Event]:
    yield e.Plan([step.title for step in steps])
    for step in steps:
        if step not in held and step.state != "pending":
            if Step(step.title, "running") not in held and step.state != "skipped":
                yield e.StepStarted(step.title)
            if step.state != "running":
                yield e.StepEnded(step.title, step.state)
