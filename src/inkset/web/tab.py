"""One browser tab on one conversation, for as long as its socket is open."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import NamedTuple, NoReturn

import msgspec

from inkset.client.conversation_list import ConversationList
from inkset.client.view_model import ChatViewModel
from inkset.conversation.backend import Backend
from inkset.conversation.errors import InksetError
from inkset.conversation.events import Renamed, TurnAccepted
from inkset.conversation.reducer import Change
from inkset.conversation.wire import HEARTBEAT_SECONDS
from inkset.web import surroundings
from inkset.web.actions import Action, Actions
from inkset.web.page import Page
from inkset.web.painter import Painter
from inkset.web.patches import Patch

_encode = msgspec.json.Encoder().encode


class Visit(NamedTuple):
    """Who opens what."""

    conversation: str
    turn: str = ""  # one on the branch to show
    shown: int = 0  # how many turns the tab had, before it lost its socket
    query: str = ""  # in its search box
    listed: int = 0  # how many conversations its list had
    user: str = ""
    by_token: bool = False
    most_files: int = 10


class Tab:
    def __init__(
        self, backend: Backend, page: Page, visit: Visit, send: Callable[[str], Awaitable[None]]
    ) -> None:
        self._page = page
        self._visit = visit
        self._send_text = send
        self._chat = ChatViewModel(backend, visit.conversation, pacing=page.pacing)
        self._listing = ConversationList(backend)
        self._listing.query = visit.query
        self._list_is_stale = asyncio.Event()

    async def run(self, messages: AsyncIterator[str | bytes]) -> None:
        """Draw, and obey the browser's messages until they end."""
        chat, visit = self._chat, self._visit
        async with chat, asyncio.TaskGroup() as tasks:
            await self._restore_view()
            painter = Painter(chat, self._listing, self._page)
            user = surroundings.user(visit.user, by_token=visit.by_token)
            painter.tell(("fill", "user", str(user)))
            chat.applied.listen(self._on_applied)
            chat.deleted.listen(self._list_is_stale.set)
            chores = (painter.paint(self._send), self._keep_list(painter), self._beat())
            running = [tasks.create_task(chore) for chore in chores]
            await self._obey(messages, painter)
            for task in running:
                task.cancel()

    async def _restore_view(self) -> None:
        chat = self._chat
        if self._visit.turn:
            await chat.reveal(self._visit.turn)
        while chat.has_older and len(chat.turns) < self._visit.shown and await chat.load_older():
            pass

    async def _obey(self, messages: AsyncIterator[str | bytes], painter: Painter) -> None:
        actions = Actions(self._chat, self._listing, painter, self._visit.most_files)
        async for message in messages:
            if isinstance(message, bytes):
                actions.receive(message)
                continue
            try:
                outcome = ("", await actions.do(_decoded(message)))
            except InksetError as error:
                outcome = (error.message, "")
            await painter.room()
            painter.tell(("reply", *outcome))

    async def _send(self, patches: list[Patch]) -> None:
        await self._send_text(_encode(patches).decode())

    async def _keep_list(self, painter: Painter) -> NoReturn:
        at_least = self._visit.listed
        while True:
            self._list_is_stale.clear()
            await self._listing.refresh(at_least)
            at_least = 0  # from here on the list keeps its own length
            painter.mark("list")
            await self._list_is_stale.wait()

    async def _beat(self) -> NoReturn:
        """A browser can't see pings, and needs to know a quiet socket from a dead one."""
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            await self._send([])

    def _on_applied(self, change: Change) -> None:
        if isinstance(change.event, TurnAccepted | Renamed):
            self._list_is_stale.set()


def _decoded(message: str) -> Action:
    try:
        return msgspec.json.decode(message, type=Action)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InksetError("bad_request", f"The action is not as expected: {error}") from None
