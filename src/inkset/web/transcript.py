"""The branch on show: which turns are on the page, and which of them to draw again."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator

from inkset.client.shown import Standing
from inkset.client.view_model import ChatViewModel
from inkset.web.markup import Html, html
from inkset.web.page import Page, Place
from inkset.web.patches import Patch, Regions
from inkset.web.turn_drawing import Pace, TurnDrawing

Changed = dict[str, list[str | None]]
"""By turn, the ids of the parts that changed, and None if something else did."""


class Transcript:
    def __init__(self, chat: ChatViewModel, page: Page, pace: Pace) -> None:
        self._chat = chat
        self._page = page
        self._pace = pace
        self._regions = Regions()
        self._drawings: dict[str, TurnDrawing] = {}

    @property
    def badges(self) -> list[str]:
        """The newest thing that each listener has shown on this branch."""
        drawings = self._drawings.values()
        newest = {name: badge for each in drawings for name, badge in each.badges.items()}
        return list(newest.values())

    def arrange(self, changed: Changed) -> list[Patch]:
        """Put the turns in order, and add those that must be drawn to `changed`."""
        chat, earlier = self._chat, self._drawings
        families: dict[str | None, list[str]] = defaultdict(list)
        for turn in chat.session.conversation.turns:
            families[turn.parent].append(turn.id)
        self._drawings = {}
        for turn in chat.turns:
            family, drawing = families[turn.parent], earlier.get(turn.id)
            standing = Standing(family.index(turn.id) + 1, len(family))
            if drawing is None or drawing.turn is not turn:
                drawing = TurnDrawing(Place(self._page, chat.conversation_id, turn), self._pace)
            if drawing is not earlier.get(turn.id) or drawing.standing != standing:
                drawing.standing = standing
                changed.setdefault(turn.id, []).append(None)
            self._drawings[turn.id] = drawing
        return self._regions.fill("turns", html("{}", self._shells()))

    async def draw(self, changed: Changed) -> list[Patch]:
        patches: list[Patch] = []
        for turn, parts in changed.items():
            if patches:
                await asyncio.sleep(0)  # a branch may have thousands of turns
            if drawing := self._drawings.get(turn):
                patches += await drawing.draw(parts)
        return patches

    def _shells(self) -> Iterator[Html]:
        left_out = self._chat.meter.left_out if self._chat.meter else ()
        place = ""
        for drawing in self._drawings.values():
            turn, after_left_out = drawing.turn, place == "left-out"
            place = "left-out" if turn.id in left_out else "first-kept" if after_left_out else ""
            yield html(
                '<article id="{}" class="{}" data-turn="{}" data-state="{}" data-slot></article>',
                *(drawing.id, place, turn.id, turn.state),
            )
