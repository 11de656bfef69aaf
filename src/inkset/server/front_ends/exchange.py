"""One request of a front end, and the stream that answers it."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from urllib.parse import urlencode

from starlette.requests import Request

from inkset.conversation.errors import InksetError
from inkset.conversation.following import TurnFollower
from inkset.conversation.messages import Part
from inkset.conversation.turns import Turn
from inkset.engine.account import Account
from inkset.server.addresses import base_url
from inkset.server.front_ends import asks, ids
from inkset.server.front_ends.translation import Translation

Translate = Callable[[str, Turn, Callable[[Part], str]], Translation]
Ask = asks.Question | asks.Decisions | Turn
"""A prompt, the decisions that a turn waits for, or only a turn to read."""


class Exchange:
    def __init__(self, request: Request, account: Account, their_id: str) -> None:
        self._request = request
        self._account = account
        self._conversation = ids.conversation_id(their_id)
        self._stoppable: str | None = None

    async def frames(
        self, ask: Ask, translate: Translate, *, leaving_stops: bool
    ) -> AsyncGenerator[bytes, None]:
        with self._account.open_stream():
            try:
                turn = await self._turn_for(ask)
                follower = TurnFollower(self._account, self._conversation, turn)
                translation = translate(self._conversation, follower.turn, self._file_url)
                if isinstance(ask, dict):
                    translation.go_on_from(asks.held_answer(turn, ask), {each.part for each in ask})
                yield translation.start()
                try:
                    async with aclosing(follower.changes()) as batches:
                        async for changes in batches:
                            frames = translation.advance(changes)
                            if follower.turn.state not in ("running", "queued"):
                                break
                            if frames:
                                yield frames
                    last = frames + translation.end(follower.turn.error)
                except InksetError as error:
                    last = translation.end(error.error)
            except (asyncio.CancelledError, GeneratorExit):
                if leaving_stops and self._stoppable:
                    self._account.abandon(self._conversation, self._stoppable, "stopped")
                raise
            yield last  # a client that leaves now must not stop a turn that waits for it

    async def _turn_for(self, ask: Ask) -> Turn:
        """The turn as it was before any decision."""
        account, conversation = self._account, self._conversation
        if isinstance(ask, asks.Question):
            placed = await asks.place(account, conversation, ask)
            self._stoppable = placed.turn  # it may be accepted after the client has left
            turn = await asks.send(account, conversation, placed)
        elif isinstance(ask, dict):
            turn = await account.turn(conversation, next(iter(ask)).turn)
            self._stoppable = turn.id
            await asks.decide(account, conversation, turn, ask)
        else:
            turn = ask
        self._stoppable = turn.id
        return turn

    def _file_url(self, part: Part) -> str:
        files = f"{base_url(self._request)}/api/conversations/{self._conversation}/files"
        name = urlencode({"name": part.attributes.get("name", "file")})
        return f"{files}/{part.attributes['file']}?{name}"
