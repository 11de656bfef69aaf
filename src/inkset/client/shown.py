"""What a chat shows: one branch of a live conversation, with its title, status and meter."""

from typing import NamedTuple, Self

from msgspec import UNSET, UnsetType

from inkset.client.observable import Observable
from inkset.client.session import Session
from inkset.client.status import status_line
from inkset.conversation.backend import Backend
from inkset.conversation.events import EngineEvent, TurnAccepted
from inkset.conversation.messages import Message, Part
from inkset.conversation.reducer import Change
from inkset.conversation.signal import Signal
from inkset.conversation.turns import UNDER_WAY, Turn
from inkset.display import labels
from inkset.display.pacer import Pacing


class Standing(NamedTuple):
    """A turn among its retries and edits."""

    number: int = 1
    siblings: int = 1


class ShownConversation(Observable):
    """Use it inside `async with`, on one event loop.

    Observable: `conversation_id`, `title`, `status`, `turns`, `messages`, `meter` and `problem`.
    A turn and its messages stay the same objects while they grow, and `applied` tells of each
    event in them.
    """

    def __init__(
        self,
        backend: Backend,
        conversation: str | None = None,
        *,
        pacing: Pacing | UnsetType | None = UNSET,
    ) -> None:
        super().__init__()
        self.backend = backend
        self.session = Session(backend, conversation, pacing=pacing)
        self.applied: Signal[[Change]] = Signal()
        self.deleted: Signal[[]] = Signal()
        """The conversation was deleted, by any client. Its id now names an empty one."""
        self.conversation_id = self.session.id
        self.title = ""
        self.status = labels.CONNECTING
        self.turns: list[Turn] = []
        """The branch on show, oldest first, with its queue at the end."""
        self.meter: labels.ContextMeter | None = None
        self._pacing = pacing
        self._chosen: str | None = None  # a turn of the branch on show, unless it is the newest
        self._ours: set[str] = set()  # the turns sent from here that have not been seen to end

    async def __aenter__(self) -> Self:
        await self._follow()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._leave()

    @property
    def messages(self) -> list[Message]:
        return [message for turn in self.turns for message in (turn.prompt, turn.answer)]

    @property
    def under_way(self) -> Turn | None:
        turn = self.session.reducer.turn
        return turn if turn and turn.state in UNDER_WAY else None

    @property
    def has_older(self) -> bool:
        return self.session.conversation.more and bool(self.turns and self.turns[0].parent)

    def status_of(self, turn: Turn) -> labels.StatusLine:
        return labels.turn_status(turn, connected=self.session.link == "live")

    def siblings(self, turn: Turn) -> list[Turn]:
        return self.session.conversation.siblings(turn)

    def standing(self, turn: Turn) -> Standing:
        ids = [sibling.id for sibling in self.siblings(turn)]
        return Standing(ids.index(turn.id) + 1, len(ids))

    def switch(self, turn: Turn, step: int) -> None:
        """Show the branch of an earlier (-1) or a later (+1) sibling."""
        number, count = self.standing(turn)
        self.show(self.siblings(turn)[min(max(number + step, 1), count) - 1].id)

    def show(self, turn: str) -> None:
        """Show the branch that passes through a loaded turn."""
        self._chosen = turn
        self._refresh()

    async def reveal(self, turn: str) -> bool:
        """Load older turns until this one, a search result perhaps, is on show."""
        while not self.session.conversation.find(turn) and self.session.conversation.more:
            if not await self._attempt(self.session.load_older()):
                return False
        self.show(turn)
        return True

    async def load_older(self) -> bool:
        oldest = self.turns[:1]
        while self.has_older and self.turns[:1] == oldest:  # a page may be all of other branches
            if not await self._attempt(self.session.load_older()):
                return False
        return True

    async def file(self, part: Part) -> bytes:
        """An image's or a file's bytes. It raises, and leaves `problem` alone."""
        return await self.backend.file(self.conversation_id, str(part.attributes.get("file", "")))

    async def _move_to(self, conversation: str) -> None:
        await self._leave()
        self.session = Session(self.backend, conversation, pacing=self._pacing)
        self._chosen, self._ours = None, set()
        self._set("conversation_id", self.session.id)
        self._refresh()
        await self._follow()

    async def _follow(self) -> None:
        self._unlisten = [
            self.session.listen(self._on_applied),
            self.session.reloaded.listen(self._on_reloaded),
            self.session.link_changed.listen(self._refresh),
        ]
        await self.session.__aenter__()

    async def _leave(self) -> None:
        await self.session.__aexit__()
        for unlisten in self._unlisten:
            unlisten()

    def _on_applied(self, change: Change) -> None:
        if isinstance(event := change.event, EngineEvent):
            if isinstance(event, TurnAccepted) and event.turn in self._ours:
                self._chosen = None
            self._refresh()
        self.applied.emit(change)

    def _on_reloaded(self) -> None:
        held = {turn.id for turn in self.session.conversation.turns}
        gone = {turn.id for turn in self.turns} - held
        self._ours -= gone  # these will never be seen to end
        self._refresh()
        if gone and not held:
            self.deleted.emit()

    def _refresh(self) -> None:
        conversation = self.session.conversation
        turns = conversation.branch(self._chosen) or conversation.branch()
        self._ours -= {id for id in self._ours if (turn := conversation.find(id)) and turn.ended}
        self._set("title", conversation.title)
        if list(map(id, turns)) != list(map(id, self.turns)):
            self.turns = turns
            self.changed.emit("turns")
            self.changed.emit("messages")
        self._set("meter", labels.context_meter(turns))
        self._set(
            "status", status_line(self.session, turns, self.under_way, sending=bool(self._ours))
        )
