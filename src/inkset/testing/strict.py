"""The histories that a strict provider refuses."""

import json
from typing import Any


def fault_in(messages: list[dict[str, Any]]) -> str | None:
    """Why these chat-completion messages would be refused, if they would."""
    unanswered: set[str] = set()
    called: set[str] = set()
    for number, message in enumerate(messages):
        role, calls = message.get("role"), message.get("tool_calls")
        if role == "tool":
            if message.get("tool_call_id") not in unanswered:
                return f"Message {number} answers no open tool call."
            if message.get("content") is None:
                return f"Message {number} has no content."
            unanswered.remove(message["tool_call_id"])
            continue
        if unanswered:
            break
        if role not in ("system", "developer", "user", "assistant"):
            return f"Message {number} has the unknown role {role!r}."
        if calls == [] or not (message.get("content") or calls):
            return f"Message {number} is empty."
        for call in calls or ():
            if not call.get("id") or call["id"] in called:
                return f"Message {number} has a missing or repeated tool call id."
            if not call["function"].get("name") or not _is_object(call["function"]["arguments"]):
                return f"Message {number} has a tool call with no name or with broken arguments."
            called.add(call["id"])
            unanswered.add(call["id"])
    if unanswered:
        return f"These tool calls have no result: {', '.join(sorted(unanswered))}."
    if not messages or messages[-1]["role"] == "assistant":
        return "There must be a last message, and not the model's own."
    return None


def _is_object(arguments: str) -> bool:
    try:
        return isinstance(json.loads(arguments), dict)
    except (TypeError, ValueError):
        return False
