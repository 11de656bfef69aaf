"""Committed events on their way to readers. One that falls behind catches up from the store."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import msgspec

from inkset.conversation.backend import Batch
from inkset.conversation.errors import Error, InksetError
from inkset.conversation.events import Event
from inkset.conversation.reducer import Reducer
from inkset.conversation.turns import Conversation
from inkset.store import conversations, log, records
from inkset.store.database import Connection
from inkset.store.store import Store

_INBOX_BATCHES = 64
_FEW_EVENTS = 4


class Unsaved(NamedTuple):
    token: str
    error: Error


class _Reader:
    __slots__ = ("inbox", "woken")

    def __init__(self) -> None:
        self.inbox: list[Batch] = []
        self.woken: asyncio.Future[None] | None = None

    def wake(self) -> None:
        if self.woken and not self.woken.done():
            self.woken.set_result(None)


class Feed:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._readers: dict[str, set[_Reader]] = {}
        self._loading: dict[str, asyncio.Future[bytes | None]] = {}
        self._closed: Error | None = None
        self.positions: dict[str, int] = {}
        """For each conversation with a reader, the newest position that this process knows of."""
        self.failures: dict[str, Unsaved] = {}
        """Conversations whose turn has failed, but can't be saved as failed yet."""

    def publish(self, key: str, batch: Batch) -> None:
        if readers := self._readers.get(key):
            self.positions[key] = max(self.positions[key], batch.position)
            for reader in readers:
                if len(reader.inbox) >= _INBOX_BATCHES:
                    reader.inbox.clear()  # it will find the gap
                reader.inbox.append(batch)
                reader.wake()

    def fail(self, key: str, unsaved: Unsaved) -> None:
        self.failures[key] = unsaved
        for reader in self._readers.get(key, ()):
            reader.wake()

    def close(self, reason: Error) -> None:
        self._closed = reason
        for readers in self._readers.values():
            for reader in readers:
                reader.wake()

    def check(self, key: str) -> None:
        """Raise the reason why no more events will come, if there is one."""
        if error := self.failures[key].error if key in self.failures else self._closed:
            raise InksetError(error.code, error.message)

    @contextmanager
    def _listening(self, key: str) -> Iterator[_Reader]:
        reader = _Reader()
        self._readers.setdefault(key, set()).add(reader)
        self.positions.setdefault(key, 0)
        try:
            yield reader
        finally:
            self._readers[key].remove(reader)
            if not self._readers[key]:
                del self._readers[key], self.positions[key]

    async def read(self, key: str, position: int | None) -> AsyncGenerator[Batch, None]:
        new_future = asyncio.get_running_loop().create_future
        with self._listening(key) as reader:
            batch = await self._start(key, position)
            while True:
                yield batch
                position = batch.position
                while not reader.inbox or reader.inbox[-1].position <= position:
                    if reader.inbox:
                        reader.inbox.pop()
                    else:
                        self.check(key)
                        reader.woken = new_future()
                        await reader.woken
                inbox, reader.inbox = reader.inbox, []
                batch = _joined(inbox, position) or await self._catch_up(key, position)

    async def _start(self, key: str, position: int | None) -> Batch:
        """Readers that join together share one snapshot: it replays a running turn's whole log."""
        if position is not None:
            return await self._catch_up(key, position)
        if (loading := self._loading.get(key)) is None:
            self._loading[key] = asyncio.get_running_loop().create_future()
            encoded = None
            try:
                first = await self._catch_up(key, None)
                if len(self._readers[key]) > 1:
                    encoded = msgspec.json.encode(first.snapshot)
                return first
            finally:
                self._loading.pop(key).set_result(encoded)
        if (encoded := await asyncio.shield(loading)) is None:
            return await self._catch_up(key, None)
        # It may be older than this reader's request, and each reader changes its own copy.
        snapshot = msgspec.json.decode(encoded, type=Conversation)
        since = await self._catch_up(key, snapshot.position)
        if since.snapshot:
            return since
        reducer = Reducer(snapshot)
        for event in since.events:
            reducer.apply(event)
        snapshot.position = since.position
        return Batch(since.position, snapshot=snapshot)

    async def _catch_up(self, key: str, position: int | None) -> Batch:
        store = self._store
        batch = await store.glance(_few_missed, key, position) if store.database.embedded else None
        batch = batch or await store.read(_missed, key, position)
        if len(self._readers[key]) == 1:
            self.positions[key] = max(self.positions[key], batch.position)
        return batch


def _joined(inbox: list[Batch], position: int) -> Batch | None:
    """The events after `position` as one batch, or None if some are missing."""
    if len(inbox) == 1 and inbox[0].position - len(inbox[0].events) == position:
        return inbox[0]
    events: list[Event] = []
    for batch in inbox:
        if (fresh := batch.position - position) > len(batch.events):
            return None
        if fresh > 0:
            events += batch.events[-fresh:]
            position = batch.position
    return Batch(position, events)


def _few_missed(db: Connection, key: str, position: int | None) -> Batch | None:
    """For a reader that has just sent its prompt, or that waits for a first one."""
    head = conversations.head(db, key)
    if position is None:
        return None if head.newest else _missed(db, key, None)
    near = head.position - position <= _FEW_EVENTS
    return log.between(db, key, position, head.position) if near else None


def _missed(db: Connection, key: str, position: int | None) -> Batch:
    last = conversations.head(db, key).position
    batch = None if position is None else log.between(db, key, position, last)
    return batch or Batch(last, snapshot=records.snapshot(db, key))
