"""`/discussion`: a prompt in, and its answer's text out, whole or as NDJSON. Leaving cancels."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, Literal

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from inkset.conversation.backend import Prompt
from inkset.conversation.errors import InksetError
from inkset.conversation.following import AnswerText, TurnFollower
from inkset.conversation.turns import Turn, checked_id, new_id
from inkset.engine.account import Account
from inkset.server.operations import Operation
from inkset.server.replies import STATUSES, StatusError, json_reply
from inkset.server.requests import SMALL_BODY, account_of, read_json
from inkset.server.streams import Stream, until_left

NDJSON = "application/x-ndjson"


class Question(msgspec.Struct, rename="camel"):
    session_id: str
    message: Annotated[str, msgspec.Meta(min_length=1, max_length=4096)]


class Answer(msgspec.Struct):
    message: str


class Frame(msgspec.Struct):
    type: Literal["text", "completed", "error"]
    text: str | None = None


def _line(frame: Frame) -> bytes:
    return msgspec.json.encode(frame) + b"\n"  # msgspec's `encode_lines` leaks an object a call


class _Exchange:
    def __init__(self, account: Account, question: Question) -> None:
        self._account = account
        self._conversation = checked_id(question.session_id)
        self._prompt = Prompt(question.message, attended=False)
        self._turn = new_id()

    def cancel(self) -> None:
        self._account.abandon(self._conversation, self._turn, "canceled")

    async def text(self) -> AsyncGenerator[str, None]:
        """The answer's text. It ends without raising only once the turn is saved as completed."""
        follower = TurnFollower(self._account, self._conversation, await self._admitted())
        text = AnswerText()
        try:
            async with aclosing(follower.changes()) as batches:
                async for _ in batches:
                    if piece := text.advance(follower.turn):
                        yield piece
        except InksetError as error:
            raise StatusError(502, error.error) from None
        if failure := follower.turn.failure:
            raise StatusError(502, failure)

    async def frames(self) -> AsyncGenerator[bytes, None]:
        started = False
        try:
            async with aclosing(self.text()) as pieces:
                async for piece in pieces:
                    started = True
                    yield _line(Frame("text", piece))
        except InksetError as error:
            if not started:
                raise
            yield _line(Frame("error", error.message))
        else:
            yield _line(Frame("completed"))

    async def _admitted(self) -> Turn:
        seconds = self._account.engine.limits.discussion_seconds
        try:
            accepted, _ = await self._account.admit(
                self._conversation, self._turn, self._prompt, queue=False, seconds=seconds
            )
        except InksetError as error:
            refused = STATUSES.get(error.code, 500) < 500
            raise error if refused else StatusError(502, error.error) from None
        return accepted


async def _exchange(request: Request) -> _Exchange:
    return _Exchange(account_of(request), await read_json(request, Question, SMALL_BODY))


async def discuss(request: Request) -> Response:
    """The whole answer, once it is saved."""
    exchange = await _exchange(request)
    async with until_left(request.receive, exchange.cancel):
        return json_reply(Answer("".join([piece async for piece in exchange.text()])))
    return Response(status_code=499)  # nobody is there to read it


async def discuss_in_frames(request: Request) -> Response:
    """Frames of `text`, then `completed` once the answer is saved, or `error`."""
    exchange = await _exchange(request)
    return Stream(exchange.frames(), f"{NDJSON}; charset=utf-8", on_leave=exchange.cancel)


OPERATIONS = [
    Operation("POST", "/discussion", discuss, body=Question, reply=Answer),
    Operation("POST", "/discussion/flux", discuss_in_frames, body=Question, reply=(NDJSON,)),
]
