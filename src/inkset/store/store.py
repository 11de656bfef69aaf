"""A database off the event loop: one thread that writes, and a few that read."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from inkset.conversation.errors import InksetError, missing_extra
from inkset.store.database import Connection, Database, Mode
from inkset.store.sqlite import Sqlite, has_deleted
from inkset.store.worker import Worker

P = ParamSpec("P")
T = TypeVar("T")
Location = str | os.PathLike[str]
# Only a write on the thread may empty the WAL, which waits for the disk.
_PAGES_PER_CHECKPOINT = 1000


def database_at(location: Location) -> Database:
    """A file, or a `postgresql://` URL."""
    scheme, is_url, _ = os.fspath(location).partition("://")
    if not is_url:
        return Sqlite(Path(location))
    if scheme not in ("postgresql", "postgres"):
        raise InksetError("bad_request", f"A store is a file or postgresql://…, not {scheme}://…")
    try:
        from inkset.store.postgres import Postgres
    except ImportError as error:
        raise missing_extra("A PostgreSQL store", "postgres") from error
    return Postgres(str(location))


@contextmanager
def _unless_busy() -> Iterator[None]:
    try:
        yield
    except InksetError as error:
        if error.code != "store_busy":
            raise


class Store:
    def __init__(self, database: Database, writer: Connection) -> None:
        self.database = database
        self._writer = writer
        self._writing = Worker("inkset-write")
        self._reading = ThreadPoolExecutor(3, "inkset-read")
        self._readers: dict[int, Connection] = {}
        self._instant_pages = 0

    @classmethod
    @asynccontextmanager
    async def open(cls, location: Location) -> AsyncIterator["Store"]:
        database = database_at(location)
        store = cls(database, await asyncio.to_thread(database.open))
        try:
            yield store
        finally:
            await asyncio.to_thread(store._close)

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def run() -> T:
            thread = threading.get_ident()
            if (db := self._readers.get(thread)) is None:
                db = self._readers[thread] = self.database.connect()
            with db.transaction("read"):
                return query(db, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._reading, run)

    async def glance(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """A read of a few small rows, which costs less than the trip to a thread."""
        if self._at_hand:
            with _unless_busy(), self._writer.transaction("glance"):
                return query(self._writer, *args, **kwargs)
        return await self.read(query, *args, **kwargs)

    async def write(
        self, change: Callable[[Connection], T], mode: Mode, conversations: Collection[str] = ()
    ) -> T:
        """A small write may be `instant`: then, if it can, it saves the trip to the thread."""

        def run(mode: Mode) -> T:
            with self._writer.transaction(mode, conversations):
                return change(self._writer)

        if mode == "instant" and self._at_hand and self._instant_pages < _PAGES_PER_CHECKPOINT:
            self._instant_pages += len(conversations) + 2
            with _unless_busy():
                return run(mode)
        self._instant_pages = 0
        return await self._writing.submit(partial(run, "write" if mode == "instant" else mode))

    async def changed_elsewhere(self) -> Collection[str] | None:
        ask = self.database.changed_elsewhere
        return ask() if self._at_hand else await self._writing.submit(ask)

    async def erase_deleted(self) -> None:
        if self.database.embedded and await self.glance(has_deleted):
            await self._writing.submit(self._writer.erase_deleted)

    @property
    def _at_hand(self) -> bool:
        """Whether the event loop may use the writer's connection itself."""
        return self.database.embedded and not self._writing.unfinished

    def _close(self) -> None:
        self._reading.shutdown()
        self._writing.close()
        for reader in self._readers.values():
            reader.close()
        self.database.close()
