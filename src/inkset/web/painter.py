"""Turns what changes in the view models into frames of patches, at a bounded rate."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Literal, NoReturn

from msgspec import UNSET

from inkset.client.conversation_list import ConversationList
from inkset.client.view_model import ChatViewModel
from inkset.conversation import events as e
from inkset.conversation.reducer import Change
from inkset.conversation.tick import TICK_SECONDS
from inkset.display.pacer import Pacing
from inkset.display.timing import RenderLoop
from inkset.web import surroundings
from inkset.web.event_log import LOG_SECONDS, EventLog
from inkset.web.markup import html
from inkset.web.page import Page
from inkset.web.patches import Patch, Regions
from inkset.web.transcript import Changed, Transcript

Mark = Literal["turns", "surroundings", "list", "log", "news"] | tuple[str, str | None]
"""What is out of date. A pair is a turn, and one of its parts or None."""
_MOST_NEWS = 16
# The pacer steps as each commit arrives. Steps between two frames would never be seen.
_PACE_SECONDS = 1.1 * TICK_SECONDS


class Painter:
    """While its reader is slow, marks pile up and merge: no patch waits in a queue."""

    def __init__(self, chat: ChatViewModel, listing: ConversationList, page: Page) -> None:
        self._chat = chat
        self._listing = listing
        self._page = page
        self._transcript = Transcript(chat, page, self.pace)
        self._log = EventLog()
        self._regions = Regions()
        self._news: list[Patch] = []
        self._due: dict[Mark, None] = dict.fromkeys(["turns", "news"])
        self._stirred = asyncio.Event()
        self._painted = asyncio.Event()
        self._renders: RenderLoop[Mark] = RenderLoop(self._fall_due)
        self._log_renders: RenderLoop[Mark] = RenderLoop(self._fall_due, LOG_SECONDS)
        self._pacing = chat.session.default_pacing if page.pacing is UNSET else page.pacing
        self.pace(self._pacing)
        chat.applied.listen(self._on_applied)
        chat.changed.listen(self._on_changed)

    async def paint(self, send: Callable[[list[Patch]], Awaitable[None]]) -> NoReturn:
        try:
            while True:
                due, self._due = self._due, {}
                self._stirred.clear()
                if patches := await self._draw(due):
                    await send(patches)
                self._painted.set()
                await self._stirred.wait()
        finally:
            self._renders.cancel()
            self._log_renders.cancel()

    def mark(self, stale: Mark) -> None:
        self._renders.mark(stale)

    def tell(self, patch: Patch) -> None:
        """Send a patch after the drawing of all that has happened so far."""
        self._news.append(patch)
        self.mark("news")

    async def room(self) -> None:
        """Wait while much is untold, so that a browser that asks and never reads is held up."""
        while len(self._news) >= _MOST_NEWS:
            self._painted.clear()
            await self._painted.wait()

    def show_log(self, open: bool) -> None:
        self._log.open = open
        if open:
            self._log_renders.mark("log")

    def switch_pacing(self, on: bool) -> None:
        self.pace((self._pacing or Pacing()) if on else None)

    def pace(self, pacing: Pacing | None) -> None:
        self._chat.session.set_pacing(pacing and pacing.coarsened(_PACE_SECONDS))
        switch = '<button role="switch" data-do="pace" aria-checked="{}">Pacing</button>'
        self.tell(("fill", "pacing", str(html(switch, "true" if pacing else "false"))))

    def _fall_due(self, marks: list[Mark]) -> None:
        self._due.update(dict.fromkeys(marks))
        self._stirred.set()

    def _on_changed(self, name: str) -> None:
        self.mark("turns" if name in ("turns", "meter") else "surroundings")

    def _on_applied(self, change: Change) -> None:
        event, turn, part, closed = change
        self._log.record(event)
        if self._log.open:
            self._log_renders.mark("log")
        if turn is None:
            return
        for each in closed:
            self.mark((turn.id, each.id))
        if part:
            self.mark((turn.id, part.id))
        if not isinstance(event, e.Delta):
            self.mark((turn.id, None))
        if isinstance(event, e.EngineEvent | e.Custom):
            self.mark("surroundings" if isinstance(event, e.Custom) else "turns")
        if isinstance(event, e.TurnEnded | e.TurnPaused):
            self.tell(("announce", surroundings.announcement(turn)))

    async def _draw(self, due: dict[Mark, None]) -> list[Patch]:
        news: list[Patch] = []
        if "news" in due:
            self._renders.flush()  # so that the news is not ahead of what it tells of
            due, self._due = due | self._due, {}
            news, self._news = self._news, []
        changed: Changed = {}
        for mark in due:
            if isinstance(mark, tuple):
                changed.setdefault(mark[0], []).append(mark[1])
        patches = self._transcript.arrange(changed) if "turns" in due else []
        # Drawing may wait for a thread, and the status must not get ahead of what is drawn.
        around = self._surroundings() if "turns" in due or "surroundings" in due else []
        patches += await self._transcript.draw(changed)
        if "turns" in due or "surroundings" in due:
            around += self._regions.fill("badges", surroundings.badges(self._transcript.badges))
        if "list" in due:
            links = surroundings.conversations(self._listing, self._chat.conversation_id)
            around += self._regions.fill("conversations", links)
        if "log" in due:
            around += self._log.draw()
        return patches + around + news

    def _surroundings(self) -> list[Patch]:
        chat, page, fill = self._chat, self._page, self._regions.fill
        return [
            *fill("brand", html("{}", page.title)),
            *fill("heading", surroundings.heading(chat)),
            *fill("opening", surroundings.opening(chat, page)),
            ("state", surroundings.state(chat, page)),
            *fill("meter", surroundings.meter(chat)),
            *fill("stop", surroundings.stop(chat)),
        ]
