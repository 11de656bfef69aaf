"""Shows a framework's tool calls under ids that are unique in their turn."""

from collections.abc import Mapping

from inkset.agents.draft import new_call_id
from inkset.agents.history import STEP
from inkset.conversation.events import ToolCallStarted
from inkset.conversation.messages import Message


class Calls:
    """A key is the framework's id for a call, which a provider may repeat or leave empty."""

    def __init__(self, answer: Message, ids: Mapping[str, str] | None = None) -> None:
        self.ids = dict(ids or {})  # of the newest call with each key
        self._taken = {"", *(part.id for part in answer.parts)}

    def start(self, key: str, name: str, step: str) -> ToolCallStarted:
        id = new_call_id() if key in self._taken else key
        self._taken.add(id)
        self.ids[key] = id
        return ToolCallStarted(id, name, {STEP: step})


def approvals(answer: Message) -> dict[str, bool]:
    """The decisions that have not been acted on, by the id that each call is shown under."""
    return {
        part.id: call.approved
        for part in answer.parts
        if (call := part.call) and call.approved is not None and call.result is None
    }
