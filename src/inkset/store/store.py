"""A database for an event loop: whatever is long or has to wait runs on a thread."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from inkset.conversation.errors import InksetError, missing_extra
from inkset.store.database import Connection, Database, Mode
from inkset.store.sqlite import PAGES_PER_CHECKPOINT, Sqlite, has_deleted
from inkset.store.worker import Worker

P = ParamSpec("P")
T = TypeVar("T")
Location = str | os.PathLike[str]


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


def _raise_unless_busy(error: InksetError) -> None:
    if error.code != "store_busy":
        raise error


class Store:
    def __init__(self, database: Database, writer: Connection) -> None:
        self.database = database
        self._writer = writer
        self._writing = Worker("inkset-write")
        self._reading = ThreadPoolExecutor(3, "inkset-read")
        self._readers: dict[int, Connection] = {}
        self._pages = 0.0  # about how many were written since a commit could empty the WAL

    @classmethod
    @asynccontextmanager
    async def open(cls, location: Location) -> AsyncIterator["Store"]:
        database = database_at(location)
        store = cls(database, await asyncio.to_thread(database.open))
        try:
            yield store
        finally:
            store._writing.close()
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
            try:
                with self._hurried().transaction("read"):
                    return query(self._writer, *args, **kwargs)
            except InksetError as error:
                _raise_unless_busy(error)
        return await self.read(query, *args, **kwargs)

    async def write(
        self,
        change: Callable[[Connection], T],
        mode: Mode,
        conversations: Collection[str] = (),
        pages: float | None = None,
    ) -> T:
        """A change of a few known `pages` runs on the loop, unless it would wait for a lock.

        On the thread, each of its queries would have to win the GIL back from a busy loop.
        """
        if pages is not None and self._at_hand:
            try:
                return await self._write_on_loop(change, mode, pages)
            except InksetError as error:
                _raise_unless_busy(error)

        def write() -> T:
            with self._writer.transaction(mode, conversations):
                return change(self._writer)

        return await self._patiently(write)

    async def changed_elsewhere(self) -> Collection[str] | None:
        if not self._at_hand:
            return await self._patiently(self.database.changed_elsewhere)
        self._hurried()
        return self.database.changed_elsewhere()

    async def erase_deleted(self) -> None:
        if self.database.embedded and await self.glance(has_deleted):
            await self._patiently(self._writer.erase_deleted)

    async def _write_on_loop(
        self, change: Callable[[Connection], T], mode: Mode, pages: float
    ) -> T:
        """Only a commit that waits for the disk goes to the thread."""
        self._pages += pages + 2
        with ExitStack() as transaction:
            transaction.enter_context(self._hurried().transaction(mode))
            result = change(self._writer)
            commit = transaction.pop_all().close
        if self._pages >= PAGES_PER_CHECKPOINT:
            self._pages = 0
            await self._patiently(commit)
        elif mode == "durable":
            await self._writing.submit(commit)
        else:
            commit()
        return result

    @property
    def _at_hand(self) -> bool:
        """Whether the loop may use the writer's connection itself, until its next `await`."""
        return self.database.embedded and self._writing.idle

    def _hurried(self) -> Connection:
        self._writer.hurry(True)
        return self._writer

    def _patiently(self, work: Callable[[], T]) -> asyncio.Future[T]:
        def run() -> T:
            self._writer.hurry(False)
            return work()

        return self._writing.submit(run)

    def _close(self) -> None:
        self._reading.shutdown()
        self._writing.join()
        for reader in self._readers.values():
            reader.close()
        self.database.close()
