"""A chat window with no toolkit: its draft, and what its user can do."""

import asyncio
from collections.abc import Sequence

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from inkset.client.command import Command
from inkset.client.links import read_link
from inkset.client.shown import ShownConversation
from inkset.conversation.attachments import prepared
from inkset.conversation.backend import Attachment, Backend, Prompt
from inkset.conversation.errors import InksetError
from inkset.conversation.export import Format, export
from inkset.conversation.turns import Turn, checked_id, new_id
from inkset.display.pacer import Pacing


class ChatViewModel(ShownConversation):
    """Also observable: `input`, `attachments` and `commands` (whether some command can run).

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
        super().__init__(backend, conversation, pacing=pacing)
        self.attended = attended  # whether anyone is there to decide on an approval
        self.attachments: list[Attachment] = []
        self.commands = (False, False, True)
        self.send = Command(self._send_draft, self._can_send)
        self.stop = Command(self._stop, lambda: self.under_way is not None)
        self.new_conversation = Command(lambda: self.open(new_id()), lambda: self.can_switch)
        self._input = ""
        self._sending = 0
        self._unanswered: tuple[Prompt, str] | None = None
        self._switching = asyncio.Lock()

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
    def can_switch(self) -> bool:
        """The conversation can't change under a prompt of ours that is being sent or answered."""
        turn = self.under_way
        answering = turn is not None and turn.state == "running" and turn.id in self._ours
        return not self._sending and not (answering and self.session.link == "live")

    async def open(self, conversation: str) -> bool:
        """Resume a conversation by its id or its link, or begin one under a new id."""
        text, linked = read_link(conversation.strip())
        return await self._attempt(self._open(linked or text))

    async def say(
        self, text: str, attachments: Sequence[Attachment] = (), turn: str | None = None
    ) -> bool:
        """Send a prompt that is not the draft: a follow-up, or a choice in a component."""
        return await self._send(Prompt(text, self._parent(), list(attachments)), turn)

    async def retry(self, turn: Turn) -> bool:
        return await self.edit(turn, turn.prompt.text)

    async def edit(self, turn: Turn, text: str) -> bool:
        """Send a sibling of `turn`, with the same attachments."""
        files = [part.attributes for part in turn.prompt.files]
        kept = [Attachment(file["name"], file=file["file"]) for file in files]
        return await self._send(Prompt(text, turn.parent, kept))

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
            id, self._unanswered = checked_id(conversation), None
            await self._move_to(id)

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
        self._ours.add(id)
        self._sending += 1
        self._refresh()
        try:
            if not (sent := await self._attempt(self.session.send(prompt, id))):
                self._unanswered = (prompt, id)
                self._ours.discard(id)
            return sent
        finally:
            self._sending -= 1
            self._refresh()

    async def _stop(self) -> bool:
        return self.under_way is not None and await self.withdraw(self.under_way)

    def _refresh(self) -> None:
        super()._refresh()
        self._refresh_commands()

    def _refresh_commands(self) -> None:
        self._set("commands", (self.send.can_run, self.stop.can_run, self.can_switch))
