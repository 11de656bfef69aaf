"""Batches as server-sent events, the form that they take on `/api`."""

import msgspec

from inkset.conversation.backend import Batch
from inkset.conversation.errors import Error, InksetError
from inkset.conversation.events import Event, decode_event, encode_event
from inkset.conversation.turns import Conversation

HEARTBEAT = b": heartbeat\n\n"
HEARTBEAT_SECONDS = 15.0
_SNAPSHOT = b'{"type":"snapshot",'
_UNAVAILABLE = b'{"type":"unavailable",'


class ErrorReply(msgspec.Struct):
    error: Error


def encode_batch(batch: Batch) -> bytes:
    if batch.snapshot is not None:
        fields = msgspec.json.encode(batch.snapshot)[1:]
        return b"id: %d\ndata: %b%b\n\n" % (batch.position, _SNAPSHOT, fields)
    numbered = enumerate(batch.events, batch.position - len(batch.events) + 1)
    frames = [b"id: %d\ndata: %b\n\n" % (number, encode_event(event)) for number, event in numbered]
    return b"".join(frames) or HEARTBEAT


def encode_unavailable(error: Error) -> bytes:
    """Why a stream ends. It is not stored, so it has no position."""
    return b"data: %b%b\n\n" % (_UNAVAILABLE, msgspec.json.encode(ErrorReply(error))[1:])


class BatchDecoder:
    """Reads what `encode_batch` wrote, in pieces of any size."""

    def __init__(self) -> None:
        self._partial: list[bytes] = []
        self._position = 0
        self.unavailable: InksetError | None = None

    def feed(self, chunk: bytes) -> list[Batch]:
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0] = b"".join([*self._partial, lines[0]])
            self._partial.clear()
        self._partial.append(rest)
        batches: list[Batch] = []
        events: list[Event] = []
        for line in lines:
            field, _, value = line.partition(b": ")
            if field == b"id":
                self._position = int(value)
            elif field != b"data":
                continue
            elif value.startswith(_UNAVAILABLE):
                error = msgspec.json.decode(value, type=ErrorReply).error
                self.unavailable = InksetError(error.code, error.message)
            elif value.startswith(_SNAPSHOT):
                snapshot = msgspec.json.decode(value, type=Conversation)
                batches.append(Batch(self._position, snapshot=snapshot))
                events = []
            else:
                if batches and batches[-1].events is events:
                    batches.pop()
                if (event := decode_event(value)) is not None:
                    events.append(event)
                batches.append(Batch(self._position, events))
        return batches
