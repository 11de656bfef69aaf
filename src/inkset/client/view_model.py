"""A chat window with no toolkit: what it shows, and what its user can do."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple, Self

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from inkset.client.command import Command
from inkset.client.observable import Observable
from inkset.client.session import Session
from inkset.client.status import status_line
from inkset.conversation.attachments import prepared
from inkset.conversation.backend import Attachment, Backend, Prompt
from inkset.conversation.errors import InksetError
from inkset.conversation.events import EngineEvent, TurnAccepted
from inkset.conversation.export import Format, export
from inkset.conversation.messages import Message, Part
from inkset.conversation.reducer import Change
from inkset.conversation.signal import Signal
from inkset.conversation.turns import UNDER_WAY, Turn, checked_id, new_id
from inkset.display import labels
from inkset.display.pacer import Pacing


class Standing(NamedTuple):
    """A turn among its retries and edits."""

    number: int = 1
    siblings: int = 1


class ChatViewModel(Observable):
    """Use it inside `async with`, on one event loop.

    `changed` names `conversation_id`, `title`, `input`, `attachments`, `status`, `turns`,
    `messages`, `meter`, `problem` or `commands` (whether some command can run). A turn and its
    messages stay the same objects while they grow, and `applied` tells of each event in them.
    An action that fails returns False and sets `problem`.
    """

    def __init__(
        self,
        backend: Backend,
        conversation: str | None = None,
        *,
        pacing: Pacing | UnsetType | None = UNSET,
        attended: bool = True,
    ) -> None:
        super().__init__()
        self.backend = backend
        self.attended = attended  # whether anyone is there to decide on an approval
        self.session = Session(backend, conversation, pacing=pacing)
        self.applied: Signal[[Change]] = Signal()
        self.deleted: Signal[[]] = Signal()
        """The conversation was deleted, by any client. Its id now names an empty one."""
        self.conversation_id = self.session.id
        self.title = ""
        self.attachments: list[Attachment] = []
        self.status = labels.CONNECTING
        self.turns: list[Turn] = []
        """The branch on show, oldest first, with its queue at the end."""
        self.meter: labels.ContextMeter | None = None
        self.commands = (False, False, True)
        self.send = Command(self._send_draft, self._can_send)
        self.stop = Command(self._stop, lambda: self.under_way is not None)
        self.new_conversation = Command(lambda: self.open(new_id()), lambda: self.can_switch)
        self._input = ""
        self._pacing = pacing
        self._chosen: str | None = None  # a turn of the branch on show, unless it is the newest
        self._sending = 0
        self._sent: set[str] = set()  # our turns that have not been seen to end
        self._unanswered: tuple[Prompt, str] | None = None
        self._switching = asyncio.Lock()

    async def __aenter__(self) -> Self:
        await self._follow()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._leave()

    @property
    def input(self) -> str:
        return self._input

    @input.setter
    def input(self, text: str) -> None:
        if text != self._input:
            self._input = text
            self.changed.emit("input")
            self._refresh_commands()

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

    @property
    def can_switch(self) -> bool:
        """The conversation can't change under a prompt of ours that is being sent or answered."""
        turn = self.under_way
        answering = turn is not None and turn.state == "running" and turn.id in self._sent
        return not self._sending and not (answering and self.session.link == "live")

    def status_of(self, turn: Turn) -> labels.StatusLine:
        return labels.turn_status(turn, connected=self.session.link == "live")

    def siblings(self, turn: Turn) -> list[Turn]:
        return self.session.conversation.siblings(turn)

    def standing(self, turn: Turn) -> Standing:
        ids = [sibling.id for sibling in self.siblings(turn)]
        return Standing(ids.index(turn.id) + 1, len(ids))

    async def open(self, conversation: str) -> bool:
        """Resume a conversation by its id, or begin one under a new id."""
        return await self._attempt(self._open(conversation.strip()))

    async def load_older(self) -> bool:
        return await self._attempt(self._load_older())

    async def say(
        self, text: str, attachments: Sequence[Attachment] = (), turn: str | None = None
    ) -> bool:
        """Send a prompt that is not the draft: a follow-up, or a choice in a component."""
        return await self._send(Prompt(text, self._parent(), list(attachments)), turn)

    async def file(self, part: Part) -> bytes:
        """An image's or a file's bytes. It raises, and leaves `problem` alone."""
        return await self.backend.file(self.conversation_id, str(part.attributes.get("file", "")))

    async def retry(self, turn: Turn) -> bool:
        return await self.edit(turn, turn.prompt.text)

    async def edit(self, turn: Turn, text: str) -> bool:
        """Send a sibling of `turn`, with the same attachments."""
        files = [part.attributes for part in turn.prompt.files]
        kept = [Attachment(file["name"], file=file["file"]) for file in files]
        return await self._send(Prompt(text, turn.parent, kept))

    def switch(self, turn: Turn, step: int) -> None:
        """Show the branch of an earlier (-1) or a later (+1) sibling."""
        ids = [sibling.id for sibling in self.siblings(turn)]
        self.show(ids[min(max(ids.index(turn.id) + step, 0), len(ids) - 1)])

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

    async def withdraw(self, turn: Turn) -> bool:
        return await self._attempt(self.session.stop(turn.id))

    async def decide(self, turn: Turn, call: str, approved: bool) -> bool:
        return await self._attempt(self.session.decide(turn.id, call, approved))

    async def attach(self, name: str, data: bytes) -> bool:
        """Add a file to the draft, unless the model can't take it."""
        return await self._attempt(self._attach(name, data))

    def detach(self, attachment: Attachment) -> None:
        self._set_attachments([other for other in self.attachments if other is not attachment])

    async def export(self, format: Format) -> bytes | None:
        through = self.turns[-1].id if self.turns else None
        exporting = asyncio.ensure_future(
            export(self.backend, self.conversation_id, format, through)
        )
        return exporting.result() if await self._attempt(exporting) else None

    async def _open(self, conversation: str) -> None:
        async with self._switching:
            if not self.can_switch:
                raise InksetError("busy", "Wait for the answer, or stop it, before you switch.")
            session = Session(self.backend, checked_id(conversation), pacing=self._pacing)
            await self._leave()
            self.session, self._chosen, self._unanswered = session, None, None
            self._sent.clear()
            self._set("conversation_id", session.id)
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

    async def _load_older(self) -> None:
        oldest = self.turns[:1]
        while self.has_older and self.turns[:1] == oldest:  # a page may be all of other branches
            await self.session.load_older()

    async def _attach(self, name: str, data: bytes) -> None:
        images = (await self.backend.accepts()).images
        file = await asyncio.to_thread(prepared, name, data, images=images)
        self._set_attachments([*self.attachments, Attachment(name, file.data)])

    def _set_attachments(self, attachments: Sequence[Attachment]) -> None:
        self._set("attachments", list(attachments))
        self._refresh_commands()

    def _can_send(self) -> bool:
        return bool(self._input.strip() or self.attachments)

    def _parent(self) -> str | UnsetType:
        loaded = self.session.conversation.turns
        return self.turns[-1].id if self.turns and self.turns[-1] is not loaded[-1] else UNSET

    async def _send_draft(self) -> bool:
        prompt = Prompt(self._input, self._parent(), self.attachments)
        self.input = ""
        self._set_attachments([])
        if await self._send(prompt):
            return True
        self.input = "\n".join(filter(None, [prompt.text, self._input]))
        self._set_attachments(prompt.attachments + self.attachments)
        return False

    async def _send(self, prompt: Prompt, turn: str | None = None) -> bool:
        prompt = replace(prompt, attended=self.attended)
        # A prompt that got no reply may have arrived, so sending it again keeps its id.
        earlier, self._unanswered = self._unanswered, None
        id = turn or (earlier[1] if earlier and earlier[0] == prompt else new_id())
        self._sent.add(id)
        self._sending += 1
        self._refresh()
        try:
            if not (sent := await self._attempt(self.session.send(prompt, id))):
                self._unanswered = (prompt, id)
                self._sent.discard(id)
            return sent
        finally:
            self._sending -= 1
            self._refresh()

    async def _stop(self) -> bool:
        return self.under_way is not None and await self.withdraw(self.under_way)

    def _on_applied(self, change: Change) -> None:
        if isinstance(event := change.event, EngineEvent):
            if isinstance(event, TurnAccepted) and event.turn in self._sent:
                self._chosen = None
            self._refresh()
        self.applied.emit(change)

    def _on_reloaded(self) -> None:
        held = {turn.id for turn in self.session.conversation.turns}
        gone = {turn.id for turn in self.turns} - held
        self._sent -= gone  # these will never be seen to end
        self._refresh()
        if gone and not held:
            self.deleted.emit()

    def _refresh(self) -> None:
        conversation = self.session.conversation
        turns = conversation.branch(self._chosen) or conversation.branch()
        self._sent -= {id for id in self._sent if (turn := conversation.find(id)) and turn.ended}
        self._set("title", conversation.title)
        if list(map(id, turns)) != list(map(id, self.turns)):
            self.turns = turns
            self.changed.emit("turns")
            self.changed.emit("messages")
        self._set("meter", labels.context_meter(turns))
        self._set(
            "status", status_line(self.session, turns, self.under_way, sending=bool(self._sent))
        )
        self._refresh_commands()

    def _refresh_commands(self) -> None:
        self._set("commands", (self.send.can_run, self.stop.can_run, self.can_switch))
