"""One turn on the page: its prompt, the parts of its answer, and what stands under them."""

import asyncio
import logging
from collections.abc import Callable
from itertools import count

from inkset.client.shown import Standing
from inkset.conversation.events import PartStarted
from inkset.conversation.messages import CustomEvent, Part
from inkset.display import labels
from inkset.display.pacer import Pacing
from inkset.web.markup import NOTHING, Html, html, icon_button
from inkset.web.page import Place
from inkset.web.part_drawing import PartDrawing, view_of
from inkset.web.patches import Patch, Regions
from inkset.web.views.components import say_button

logger = logging.getLogger("inkset.web")
Pace = Callable[[Pacing | None], None]


class TurnDrawing:
    """It is also the `Audience` of its turn's custom events."""

    def __init__(self, place: Place, pace: Pace) -> None:
        self.turn = place.turn
        self.id = f"t{self.turn.position}"
        self.standing = Standing()
        self.badges: dict[str, str] = {}
        """What listeners have shown, by the name of their event."""
        self._place = place
        self._pace = pace
        self._regions = Regions()
        self._parts: dict[str, PartDrawing] = {}
        self._added: list[Part] = []  # by listeners, and not drawn yet
        self._added_numbers = count()  # the same in every drawing, so a reconnect doubles none
        self._heard = 0
        self._hearing = ""
        self._status: str | None = None  # None until the first drawing

    async def draw(self, changed: list[str | None]) -> list[Patch]:
        """Draw new parts, and those that are named. None stands for all that is not a part."""
        turn, patches = self.turn, list[Patch]()
        if self._status is None:
            patches.append(("fill", self.id, str(self._skeleton())))
        if None in changed or turn.answer.status != self._status:
            self._status = turn.answer.status
            for event in turn.answer.custom[self._heard :]:
                self._hear(event)
            patches += self._regions.fill(f"{self.id}-foot", self._foot())
        known = self._parts.keys() if turn.ended else changed
        stale = [self._parts[id] for id in known if id in self._parts]
        if 0 < len(self._parts) < len(turn.answer.parts):
            stale.append(next(reversed(self._parts.values())))  # it is no longer the last
        for index, part in enumerate(turn.answer.parts[len(self._parts) :], len(self._parts)):
            self._parts[part.id] = new = PartDrawing(f"{self.id}-{index}", part, self._place)
            patches.append(("append", f"{self.id}-parts", str(new.shell)))
            stale.append(new)
        for number, drawing in enumerate(stale):
            if number:
                await asyncio.sleep(0)  # an answer may have thousands of parts
            patches += await drawing.draw()
        while self._added:
            patches += await self._draw_added(self._added.pop(0))
        return patches

    def show(self, content: str) -> None:
        self.badges[self._hearing] = content

    def add(self, part: PartStarted) -> None:
        id = f"{self.id}-added{next(self._added_numbers)}"
        self._added.append(Part(id, part.kind, part.text, attributes=part.attributes))

    def pace(self, pacing: Pacing | None) -> None:
        if not self.turn.ended:
            self._pace(pacing)

    def _hear(self, event: CustomEvent) -> None:
        self._heard, self._hearing = self._heard + 1, event.name
        if listener := self._place.page.listeners.get(event.name):
            try:
                listener(event.data, self)
            except Exception:
                logger.exception("The listener of %r failed", event.name)

    async def _draw_added(self, part: Part) -> list[Patch]:
        drawing = PartDrawing(part.id, part, self._place)
        return [("append", f"{self.id}-added", str(drawing.shell)), *await drawing.draw()]

    def _skeleton(self) -> Html:
        prompt = self.turn.prompt
        return html(
            '<div class="prompt"><h2 class="unseen">You</h2>{files}'
            '<div class="said">{edit}<p dir="auto">{text}</p></div></div>'
            '<div class="answer"><h2 class="unseen">Answer</h2>'
            '<div id="{id}-parts" data-slot></div><div id="{id}-added" data-slot></div>'
            '<footer id="{id}-foot" data-slot></footer></div>',
            id=self.id,
            files=[view_of(part, self._place) for part in prompt.files],
            edit=icon_button("edit", "Edit prompt"),
            text=prompt.text,
        )

    def _foot(self) -> Html:
        turn, answer = self.turn, self.turn.answer
        if turn.state == "running":
            activity = html('<p class="activity" dir="auto">{}</p>', answer.status)
            return html('{}<div class="facts">{}</div>', activity, self._switch())
        outcome = labels.turn_status(turn)
        retryable = turn.ended and (turn.error is None or turn.error.retryable)
        line = html('<span class="outcome" data-tone="{}">{}</span>', outcome.tone, outcome.text)
        failure, buttons = NOTHING, []
        if turn.state == "failed":
            retry = retryable and Html('<button data-do="retry">Retry</button>')
            failure, line = html('<div class="failure">{}{}</div>', line, retry), NOTHING
        if turn.ended and answer.text:
            buttons.append(icon_button("copy", "Copy answer"))
        if retryable and not failure:
            buttons.append(icon_button("retry", "Retry"))
        return html(
            '{}<div class="facts">{}{}{}{}{}</div><div class="follow-ups">{}</div>',
            *(failure, buttons, self._switch(), line),
            [html("<span>{}</span>", fact) for fact in labels.footer(answer)],
            turn.state == "queued" and Html('<button data-do="withdraw">Withdraw</button>'),
            turn.ended and map(say_button, answer.follow_ups),
        )

    def _switch(self) -> Html:
        number, siblings = self.standing
        if siblings == 1:
            return NOTHING
        return html(
            '<div class="branches">{}{} / {}{}</div>',
            icon_button("switch", "Previous branch", -1, disabled=number == 1),
            *(number, siblings),
            icon_button("switch", "Next branch", 1, disabled=number == siblings),
        )
