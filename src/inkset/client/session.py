"""A client's live copy of one conversation."""

import asyncio
import logging
import math
from contextlib import aclosing
from typing import ClassVar, Literal, Self

from msgspec import UNSET, UnsetType

from inkset.client.retrying import Backoff, may_pass
from inkset.conversation.backend import Backend, Batch, Prompt
from inkset.conversation.errors import InksetError
from inkset.conversation.events import Event
from inkset.conversation.reducer import Reducer
from inkset.conversation.replay import catch_up
from inkset.conversation.signal import Signal
from inkset.conversation.turns import Conversation, Turn, checked_id, new_id
from inkset.display.pacer import Pacing
from inkset.display.timing import PacedSink

logger = logging.getLogger("inkset.client")
Link = Literal["connecting", "live", "lost", "refused"]


class Session:
    """Follows a conversation while it is entered, and reconnects for as long as that takes."""

    default_pacing: ClassVar[Pacing | None] = Pacing()
    """For every session that is not given its own. None turns pacing off."""

    def __init__(
        self,
        backend: Backend,
        conversation: str | None = None,
        *,
        pacing: Pacing | UnsetType | None = UNSET,
    ) -> None:
        self.backend = backend
        self.id = checked_id(conversation) if conversation else new_id()
        self.reducer = Reducer(Conversation(self.id))
        self.listen = self.reducer.listen
        self.link: Link = "connecting"
        self.problem: InksetError | None = None
        """Why the link is lost or refused."""
        self.link_changed: Signal[[]] = Signal()
        self.reloaded: Signal[[]] = Signal()
        """Turns were replaced or loaded, with no event for it."""
        self._position: int | None = None
        self._sink: PacedSink | None = None
        self._stirred = asyncio.Event()
        self.set_pacing(self.default_pacing if pacing is UNSET else pacing)
        self.listen(lambda _: self._stirred.set())
        self.reloaded.listen(self._stirred.set)
        self.link_changed.listen(self._stirred.set)

    async def __aenter__(self) -> Self:
        """Returns with the conversation loaded, or with the link lost at the first try."""
        self._reading = asyncio.create_task(self._read())
        try:
            while self.link == "connecting":
                await self._next_stir()
        except asyncio.CancelledError:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._reading.cancel()
        self._flush()
        await asyncio.wait([self._reading])

    @property
    def conversation(self) -> Conversation:
        return self.reducer.conversation

    def set_pacing(self, pacing: Pacing | None) -> None:
        self._flush()
        self._sink = PacedSink(pacing, self._apply) if pacing else None

    async def send(self, prompt: str | Prompt, turn: str | None = None) -> Turn:
        """The turn as it was accepted. It grows in `conversation`."""
        prompt = Prompt(prompt) if isinstance(prompt, str) else prompt
        return await self.backend.send(self.id, turn or new_id(), prompt)

    async def stop(self, turn: str) -> Turn:
        return await self.backend.stop(self.id, turn)

    async def decide(self, turn: str, call: str, approved: bool) -> Turn:
        """Returns once this copy shows the decision, so that `settled` does not find it again."""
        decided = await self.backend.decide(self.id, turn, call, approved)
        while self.link == "live" and (held := self.conversation.find(turn)):
            if all(part.id != call for part in held.answer.undecided):
                break
            await self._next_stir()
        return decided

    async def settled(self, turn: str) -> Turn:
        """Wait until this copy of a turn has ended, or waits for an approval."""
        while True:
            found = self.conversation.find(turn)
            if found and (found.ended or (found.state == "waiting" and found.answer.undecided)):
                return found
            if self.link == "refused" and self.problem:
                raise self.problem
            await self._next_stir()

    async def load_older(self) -> None:
        held = self.conversation
        if held.more:
            oldest = held.turns[0]
            page = await self.backend.snapshot(self.id, before=oldest.position)
            if held.turns[0] is oldest:
                held.turns[:0], held.more = page.turns, page.more
                self.reloaded.emit()

    async def _next_stir(self) -> None:
        self._stirred.clear()
        await self._stirred.wait()

    async def _read(self) -> None:
        backoff = Backoff(math.inf)
        while True:
            try:
                async with aclosing(self.backend.read(self.id, self._position)) as batches:
                    async for batch in batches:
                        if self.link == "live":
                            backoff.reset()
                        self._take(batch)
                        self._set_link("live")
            except InksetError as error:
                self._flush()
                self._set_link("lost" if may_pass(error) else "refused", error)
                if self.link == "refused":
                    return
            await backoff.wait()

    def _take(self, batch: Batch) -> None:
        first, self._position = self._position is None, batch.position
        if batch.snapshot is not None:
            self._flush()
            if first or not catch_up(self.conversation, batch.snapshot, self._apply):
                self.reducer.reset(batch.snapshot)
                self.reloaded.emit()
        elif self._sink:
            self._sink.push(batch.events)
        else:
            for event in batch.events:
                self._apply(event)

    def _apply(self, event: Event) -> None:
        try:
            self.reducer.apply(event)
        except Exception:
            logger.exception("A listener failed on %s", event.type)

    def _flush(self) -> None:
        if self._sink:
            self._sink.flush()

    def _set_link(self, link: Link, problem: InksetError | None = None) -> None:
        if link != self.link or problem:
            self.link, self.problem = link, problem
            self.link_changed.emit()
