"""`inkset ask`: one turn, as exact text or as events. It imports nothing that draws."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import aclosing, suppress
from typing import BinaryIO, Protocol

from inkset.client.http import Client
from inkset.conversation.backend import Prompt
from inkset.conversation.errors import InksetError
from inkset.conversation.events import TurnAccepted, encode_event
from inkset.conversation.following import AnswerText, TurnFollower
from inkset.conversation.messages import Message
from inkset.conversation.reducer import Change
from inkset.conversation.turns import Turn, new_id
from inkset.display import labels

# JSON allows these control characters as they are, and a terminal would obey them.
_UNESCAPED = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_STOP_SECONDS = 3


class Reader(Protocol):
    def take(self, turn: Turn, changes: list[Change]) -> None: ...


class TextReader:
    def __init__(self, out: BinaryIO) -> None:
        self._out = out
        self._text = AnswerText()

    def take(self, turn: Turn, changes: list[Change]) -> None:
        self._out.write(self._text.advance(turn).encode())
        self._out.flush()


class EventReader:
    def __init__(self, out: BinaryIO) -> None:
        self._out = out

    def take(self, turn: Turn, changes: list[Change]) -> None:
        accepted = TurnAccepted(turn.id, turn.prompt, turn.parent, turn.position, turn.time)
        for event in [change.event for change in changes] or [accepted]:
            line = _UNESCAPED.sub(_escaped, encode_event(event).decode())
            self._out.write(line.encode() + b"\n")
        self._out.flush()


async def ask(client: Client, conversation: str, prompt: Prompt, reader: Reader) -> Turn:
    """The reader gets the accepted turn, then its changes. Being cancelled stops the turn."""
    id = new_id()
    follower = None
    try:
        follower = TurnFollower(client, conversation, await client.send(conversation, id, prompt))
        reader.take(follower.turn, [])
        await _read(client, follower, reader)
    except (asyncio.CancelledError, BrokenPipeError) as reason:
        with suppress(InksetError, TimeoutError):
            async with asyncio.timeout(_STOP_SECONDS):
                await client.stop(conversation, id)
                if follower and isinstance(reason, asyncio.CancelledError):
                    await _read(client, follower, reader)
        raise
    return follower.turn


def remarks(answer: Message) -> Iterator[str]:
    """What a reader of the text alone would not know."""
    for part in answer.parts:
        if part.kind == "notice":
            yield part.text
        elif part.call and part.call.state == "declined":
            yield f"{part.call.name} needs an approval, so it was declined. `inkset chat` can ask."
    yield from labels.footer(Message(finish=answer.finish))


async def _read(client: Client, follower: TurnFollower, reader: Reader) -> None:
    async with aclosing(client.follow(follower)) as batches:
        async for changes in batches:
            reader.take(follower.turn, changes)


def _escaped(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
