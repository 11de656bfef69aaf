"""One turn as a stream that only appends, whatever snapshots its reader is sent."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from inkset.conversation import events as e
from inkset.conversation.backend import Backend
from inkset.conversation.messages import PART_SEPARATOR, Part
from inkset.conversation.reducer import Change, Reducer
from inkset.conversation.replay import missing_events
from inkset.conversation.turns import UNDER_WAY, Conversation, Turn


class TurnFollower:
    """Reads a turn from its start. After a lost connection, `changes` goes on where it was."""

    def __init__(self, backend: Backend, conversation: str, accepted: Turn) -> None:
        self._backend = backend
        self._conversation = conversation
        self._position: int | None = accepted.position
        self._current = False  # whether the agent's events are this turn's
        self.turn = Turn(
            accepted.id,
            prompt=accepted.prompt,
            parent=accepted.parent,
            position=accepted.position,
            time=accepted.time,
        )
        self._reducer = Reducer(Conversation(conversation, [self.turn]))

    async def changes(self) -> AsyncGenerator[list[Change], None]:
        """This turn's changes, a commit's worth at a time, until it has ended."""
        async with aclosing(self._backend.read(self._conversation, self._position)) as batches:
            async for batch in batches:
                self._position = batch.position
                if batch.snapshot is None:
                    events = [event for event in batch.events if self._is_ours(event)]
                else:
                    newer = batch.snapshot.find(self.turn.id) or await self._fetch()
                    self._current = newer.state in UNDER_WAY
                    events = missing_events(self.turn, newer)
                if events:
                    yield [self._reducer.apply(event) for event in events]
                if self.turn.ended:
                    return

    async def _fetch(self) -> Turn:
        # A snapshot has every turn that has not ended, so this one no longer changes.
        return await self._backend.turn(self._conversation, self.turn.id)

    def _is_ours(self, event: e.Event) -> bool:
        if not isinstance(event, e.EngineEvent):
            return self._current
        ours = getattr(event, "turn", None) == self.turn.id
        if isinstance(event, e.TurnStarted):
            self._current = ours
        return ours


class AnswerText:
    """Turns changes into the pieces of `Message.text`, for readers that take only text.

    Text parts flow as they grow; a fenced part comes whole, when it closes. Parts that
    interleave come one after another, and text for a part that had closed comes at the end.
    """

    def __init__(self) -> None:
        self._index = 0
        self._sent = 0  # characters of the part at `_index`
        self._any = False
        self._passed: list[tuple[Part, int]] = []

    def advance(self, turn: Turn) -> str:
        text, parts = "", turn.answer.parts
        while self._index < len(parts):
            part = parts[self._index]
            textual = part.kind in ("text", "code", "artifact", "data")
            if part.streaming and textual and part.kind != "text":
                return text
            if piece := part.plain_text[self._sent :]:
                text += (PART_SEPARATOR if self._any and not self._sent else "") + piece
                self._any = True
                self._sent += len(piece)
            if part.streaming and textual:
                return text
            if textual:
                self._passed.append((part, len(part.text)))
            self._index, self._sent = self._index + 1, 0
        if turn.ended:  # which closes every part
            text += "".join(part.text[length:] for part, length in self._passed)
            self._passed.clear()
        return text
