"""The only code that turns events into messages."""

from collections.abc import Callable
from typing import NamedTuple

from inkset.conversation import events as e
from inkset.conversation.answer import AnswerBuilder
from inkset.conversation.messages import Part
from inkset.conversation.signal import Signal
from inkset.conversation.turns import UNDER_WAY, Conversation, Turn


class Change(NamedTuple):
    """An event that has been applied, with the turn and the part that it changed.

    A tool call or a turn's end also closes other parts: those are in `closed`.
    """

    event: e.Event
    turn: Turn | None
    part: Part | None = None
    closed: tuple[Part, ...] = ()


Listener = Callable[[Change], object]


class Reducer:
    """Applies events to a conversation. Alone, it replays a recording into one turn."""

    def __init__(self, conversation: Conversation | None = None) -> None:
        self._applied: Signal[[Change]] = Signal()
        self.reset(conversation or Conversation())

    def reset(self, conversation: Conversation) -> None:
        """Go on from a snapshot."""
        self.conversation = conversation
        self.turn = next((t for t in conversation.turns if t.state in UNDER_WAY), None)
        self._builder = AnswerBuilder(self.turn.answer) if self.turn else None

    def listen(self, listener: Listener) -> Callable[[], None]:
        """Call `listener` after each event is applied, until the returned function is called."""
        return self._applied.listen(listener)

    def apply(self, event: e.Event | str) -> Change:
        if isinstance(event, str):
            event = e.TextDelta(event)
        if isinstance(event, e.EngineEvent):
            change = self._apply_to_turn(event)
        else:
            builder = self._builder or self._start(self._add(Turn("", "running")))
            change = Change(event, self.turn, *builder.apply(event))
        self._applied.emit(change)
        return change

    def _apply_to_turn(self, event: e.EngineEvent) -> Change:
        match event:
            case e.Renamed(title):
                self.conversation.title = title
            case e.TurnAccepted(id, prompt, parent, position, time):
                new = Turn(id, prompt=prompt, parent=parent, position=position, time=time)
                return Change(event, self.conversation.find(id) or self._add(new))
            case e.TurnStarted(id, parent):
                turn = self._turn(id)
                turn.state, turn.parent = "running", parent
                self._start(turn)
                return Change(event, turn)
            case e.TurnPaused(id):
                turn = self._turn(id)
                turn.state = "waiting"
                return Change(event, turn)
            case e.ApprovalDecided(id, call_id, approved):
                turn = self._turn(id)
                return Change(event, turn, AnswerBuilder(turn.answer).decide(call_id, approved))
            case e.TurnEnded(id, state, error):
                turn = self._turn(id)
                waiting = turn.state == "waiting"
                turn.state, turn.error = state, error
                if turn is self.turn:
                    self._builder = None
                return Change(event, turn, None, AnswerBuilder(turn.answer).end(waiting=waiting))
        return Change(event, None)

    def _turn(self, id: str) -> Turn:
        return self.conversation.find(id) or self._add(Turn(id))

    def _add(self, turn: Turn) -> Turn:
        self.conversation.turns.append(turn)
        return turn

    def _start(self, turn: Turn) -> AnswerBuilder:
        self.turn = turn
        self._builder = AnswerBuilder(turn.answer)
        return self._builder
