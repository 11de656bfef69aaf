"""Which tool call a `y` or an `n` is meant for: the one that was asked about as it was typed."""

from typing import NamedTuple

from inkset.client.view_model import ChatViewModel
from inkset.conversation.errors import InksetError


class Question(NamedTuple):
    turn: str
    call: str
    tool: str


class Approvals:
    """Another client may decide at any moment, and the next call is then asked about."""

    def __init__(self, model: ChatViewModel) -> None:
        self._model = model
        self._asked: Question | None = None
        self._answered: Question | None = None

    @property
    def pending(self) -> Question | None:
        """The call that waits, if somebody can have seen it."""
        model, turn = self._model, self._model.under_way
        if not (model.attended and turn and turn.state == "waiting"):
            return None
        if not any(each is turn for each in reversed(model.turns)):
            return None
        waiting = (Question(turn.id, p.id, p.call.name) for p in turn.answer.undecided if p.call)
        return next(waiting, None)

    def ask(self) -> None:
        """Say that the pending question is on show, and that nothing has been typed yet."""
        self._asked = self.pending or self._asked

    def take(self) -> Question | None:
        """What the line that was just entered replies to."""
        asked, self._asked = self._asked, None
        return asked

    async def answer(self, asked: Question | None, approved: bool) -> bool:
        """False if there was no question, so that the word is a prompt."""
        model, pending = self._model, self.pending
        if asked and asked == pending and (turn := model.under_way):
            await model.require(model.decide(turn, asked.call, approved))
            self._answered = asked
            return True
        if asked and asked != self._answered:
            raise InksetError("stale", f"That call to {asked.tool} no longer waits for an answer.")
        if pending:
            raise InksetError("stale", "That was typed before the question. Answer it again.")
        return False
