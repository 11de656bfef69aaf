"""What the browser asks for, done on the view models."""

from collections.abc import Awaitable
from typing import Literal

from msgspec import Struct

from inkset.client.conversation_list import ConversationList
from inkset.client.view_model import ChatViewModel
from inkset.conversation.attachments import MAX_ATTACHMENT_BYTES
from inkset.conversation.backend import Attachment
from inkset.conversation.errors import InksetError
from inkset.conversation.turns import Turn
from inkset.web.painter import Painter

# fmt: off
Verb = Literal[
    "say", "attach", "detach", "stop", "older", "search", "more", "rename", "delete", "log", "pace",
    "retry", "edit", "withdraw", "switch", "approve", "decline", "copy",  # these name a turn
]
# fmt: on


class Action(Struct, frozen=True):
    do: Verb
    turn: str = ""
    value: str = ""
    files: list[str] = []  # the browser's keys for attachments


class Actions:
    def __init__(
        self, chat: ChatViewModel, listing: ConversationList, painter: Painter, most_files: int
    ) -> None:
        self._chat = chat
        self._listing = listing
        self._painter = painter
        self._most_files = most_files
        self._upload = bytearray()
        self._files: dict[str, Attachment] = {}

    def receive(self, data: bytes) -> None:
        """A piece of the file that the next `attach` names. A byte too many is enough to refuse."""
        self._upload += data[: MAX_ATTACHMENT_BYTES + 1 - len(self._upload)]

    async def do(self, action: Action) -> str:
        """The text to reply with. Raises `InksetError`."""
        chat, listing, value = self._chat, self._listing, action.value
        match action.do:
            case "say":
                await self._say(action)
            case "attach":
                await self._attach(value, action.files)
            case "detach":
                self._detach(action.files)
            case "stop":
                if chat.under_way:
                    await chat.require(chat.stop())
            case "older":
                await chat.require(chat.load_older())
            case "search":
                await self._list(listing.search(value))
            case "more":
                await self._list(listing.load_more())
            case "rename":
                await self._list(listing.rename(chat.conversation_id, value))
            case "delete":
                await self._list(listing.delete(chat.conversation_id))
            case "log":
                self._painter.show_log(bool(value))
            case "pace":
                self._painter.switch_pacing(bool(value))
            case _:
                return await self._do_to(self._turn(action.turn), action.do, value)
        return ""

    async def _do_to(self, turn: Turn, verb: Verb, value: str) -> str:
        chat = self._chat
        match verb:
            case "retry":
                await chat.require(chat.retry(turn))
            case "edit":
                await chat.require(chat.edit(turn, value))
            case "withdraw":
                await chat.require(chat.withdraw(turn))
            case "approve" | "decline":
                await chat.require(chat.decide(turn, value, verb == "approve"))
            case "switch":
                chat.switch(turn, -1 if value == "-1" else 1)
                return next((each.id for each in chat.turns if each.parent == turn.parent), "")
            case "copy":
                texts = (part.text for part in turn.answer.parts if part.id == value)
                return next(texts, "") if value else turn.answer.text
        return ""

    async def _say(self, action: Action) -> None:
        chat = self._chat
        if not chat.session.conversation.find(action.turn):  # or only its reply was lost
            if not self._files.keys() >= set(action.files):
                raise InksetError("not_found", "An attachment did not arrive. Send again.")
            files = [self._files[key] for key in action.files]
            await chat.require(chat.say(action.value, files, action.turn or None))
        self._detach(action.files)

    async def _attach(self, name: str, keys: list[str]) -> None:
        chat, data, self._upload = self._chat, bytes(self._upload), bytearray()
        if len(chat.attachments) >= self._most_files:
            message = f"{name} can't be attached: a prompt takes {self._most_files} files."
            raise InksetError("too_large", message)
        await chat.require(chat.attach(name, data))
        self._detach(keys)
        self._files.update(dict.fromkeys(keys[:1], chat.attachments[-1]))

    def _detach(self, keys: list[str]) -> None:
        for key in keys:
            if attachment := self._files.pop(key, None):
                self._chat.detach(attachment)

    async def _list(self, attempt: Awaitable[bool]) -> None:
        await self._listing.require(attempt)
        self._painter.mark("list")

    def _turn(self, id: str) -> Turn:
        if turn := self._chat.session.conversation.find(id):
            return turn
        raise InksetError("not_found", "That turn is no longer in this conversation.")
