"""One part on the page: its view, and the flow of its text into that view."""

import logging
import re

from inkset.conversation.messages import Part
from inkset.web.flows import FLOWS
from inkset.web.flows.flow import SLICE, Flow
from inkset.web.markup import Html, html
from inkset.web.page import Place
from inkset.web.patches import Edit, Patch, Regions
from inkset.web.views import VIEWS
from inkset.web.views.words import fallback

logger = logging.getLogger("inkset.web")
_FLOW = re.compile(f'data-flow="({"|".join(FLOWS)})"')  # escaped text has no quotes


class PartDrawing:
    def __init__(self, id: str, part: Part, place: Place) -> None:
        self.id = id
        self._part = part
        self._place = place
        self._regions = Regions()
        self._flow_name: str | None = None
        self._flow: Flow | None = None
        self._fed = 0
        self._finished = False
        self._reopened = False

    @property
    def shell(self) -> Html:
        return html('<div class="part" id="{}" data-kind="{}"></div>', self.id, self._part.kind)

    async def draw(self) -> list[Patch]:
        drawn = view_of(self._part, self._place)
        patches = self._regions.fill(self.id, drawn)
        if patches and (name := (found := _FLOW.search(drawn)) and found[1]) != self._flow_name:
            self._flow_name, self._flow = name, None
        if self._flow_name is None:
            return patches
        if self._finished and len(self._part.text) > self._fed:
            # A closed part that is given more text may get more again, until its turn ends.
            self._flow, self._reopened = None, True
        if self._flow is None:
            self._flow, self._fed, self._finished = FLOWS[self._flow_name](self._part), 0, False
            patches.append(("reflow", self.id, await self._advance(self._flow)))
        elif edits := await self._advance(self._flow):
            patches.append(("flow", self.id, edits))
        return patches

    async def _advance(self, flow: Flow) -> list[Edit]:
        # The part goes on growing while this waits, so both are read before it does.
        end = len(self._part.text)
        whole = self._place.turn.ended if self._reopened else not self._part.streaming
        edits: list[Edit] = []
        for start in range(self._fed, end, SLICE):
            edits += await flow.feed(self._part.text[start : min(start + SLICE, end)])
        self._fed = end
        if whole and not self._finished:
            self._finished = True
            edits += await flow.finish()
        return edits


def view_of(part: Part, place: Place) -> Html:
    view = place.page.views.get(part.kind) or VIEWS.get(part.kind, fallback)
    try:
        drawn = view(part, place)
        return drawn if isinstance(drawn, Html) else html("{}", drawn)
    except Exception:
        logger.exception("The view of a %r part failed", part.kind)
        return fallback(part, place)
