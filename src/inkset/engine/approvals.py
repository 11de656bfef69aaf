"""Whether a run has asked for an approval that can be given."""

from inkset.conversation import events as e
from inkset.conversation.errors import InksetError
from inkset.conversation.messages import Message


class Approvals:
    def __init__(self) -> None:
        self.asked = False
        self._calls: set[str] = set()
        self._decided: set[str] = set()

    def resume(self, answer: Message) -> None:
        calls = {part.id: part.call for part in answer.parts if part.call}
        self._calls = set(calls)
        self._decided = {id for id, call in calls.items() if call.question is not None}

    def note(self, event: object) -> None:
        """Nobody could decide on any other, so the agent would be called again for ever."""
        match event:
            case e.ToolCallStarted(str(id)):
                self._calls.add(id)
            case e.ApprovalRequested(str(id)) if id in self._decided:
                raise _refused(id, "again. Its decision is in `request.answer`")
            case e.ApprovalRequested(str(id)) if id not in self._calls:
                raise _refused(id, "before its ToolCallStarted")
            case e.ApprovalRequested():
                self.asked = True


def _refused(id: str, why: str) -> InksetError:
    return InksetError("invalid_event", f"The agent asked for an approval of {id!r} {why}.")
