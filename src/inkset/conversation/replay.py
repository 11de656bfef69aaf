"""The reducer's inverse: events that bring one copy of a turn up to a newer one.

A reader that can only append gets these in place of a snapshot.
"""

from collections.abc import Callable, Iterator

from inkset.conversation import events as e
from inkset.conversation.answer import DELTA_KINDS
from inkset.conversation.messages import Message, Part, Step, ToolCall
from inkset.conversation.turns import Conversation, Turn

_DELTAS = {kind: delta for delta, kind in DELTA_KINDS.items()}


def catch_up(
    held: Conversation, snapshot: Conversation, apply: Callable[[e.Event], object]
) -> bool:
    """Bring `held` up to a snapshot through events, so that its turns stay the same objects.

    False if the two do not join up, and then the snapshot has to replace it.
    """
    ids = [turn.id for turn in snapshot.turns]
    start = next((i for i, turn in enumerate(held.turns) if turn.id in ids[:1]), len(held.turns))
    overlap = [turn.id for turn in held.turns[start:]]
    joined = bool(overlap) if snapshot.more else start == 0
    if not joined or overlap != ids[: len(overlap)] or not all(t.ended for t in held.turns[:start]):
        return False
    for index, newer in enumerate(snapshot.turns, start):
        if index == len(held.turns):
            apply(e.TurnAccepted(newer.id, newer.prompt, newer.parent, newer.position, newer.time))
        if not (turn := held.turns[index]).ended:
            for event in missing_events(turn, newer):
                apply(event)
    if held.title != snapshot.title:
        apply(e.Renamed(snapshot.title))
    return held.turns[start:] == snapshot.turns


def missing_events(held: Turn, newer: Turn) -> list[e.Event]:
    events: list[e.Event] = []
    answer = list(answer_events(held.answer, newer.answer, newer.id))
    approved = {p.call.state for p in newer.answer.parts if p.call and p.call.approved}
    started = {
        "queued": newer.state not in ("queued", "canceled"),
        "waiting": newer.state not in ("waiting", "stopped") or "unknown" in approved,
    }
    if held.state in started and (answer or started[held.state]):
        events.append(e.TurnStarted(newer.id, newer.parent))
    events += answer
    match newer.state:
        case "waiting" if events or held.state != "waiting":
            events.append(e.TurnPaused(newer.id))
        case "completed" | "stopped" | "canceled" | "failed" if not held.ended:
            if "skipped" in approved:  # it was stopped while it waited
                events.append(e.TurnPaused(newer.id))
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
