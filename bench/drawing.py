"""Draws an answer as the page's server does, with no pacer, clock or socket in between."""

import msgspec

from bench.shapes import answer, deltas
from inkset import Message, Page, Reducer, TextDelta, TurnAccepted, TurnStarted, new_id
from inkset.conversation.events import TurnEnded
from inkset.web.page import Place
from inkset.web.turn_drawing import TurnDrawing

UPDATE = 12  # characters


class Drawing:
    def __init__(self) -> None:
        self._reducer, turn = Reducer(), new_id()
        self._reducer.apply(TurnAccepted(turn, Message()))
        self._reducer.apply(TurnStarted(turn))
        self._turn = TurnDrawing(Place(Page(), new_id(), self._reducer.turn), lambda _: None)
        self.id = self._turn.id

    async def update(self, text: str) -> str:
        """The frame that a browser would be sent for this text."""
        part = self._reducer.apply(TextDelta(text)).part
        return msgspec.json.encode(await self._turn.draw([part.id])).decode()

    async def end(self) -> str:
        self._reducer.apply(TurnEnded(self._turn.turn.id, "completed"))
        return msgspec.json.encode(await self._turn.draw([None])).decode()


def updates_at(shape: str, size: int, count: int, seed: int = 0) -> tuple[str, list[str]]:
    """An answer's first `size` characters, and the updates that come next."""
    text = answer(shape, size + UPDATE * count, seed)
    return text[:size], deltas(text[size:], UPDATE)[:count]
