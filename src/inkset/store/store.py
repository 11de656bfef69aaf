"""A database for an event loop: whatever is long or has to wait runs on a thread."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, contextmanager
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
        self._pages = 0  # about how many were written since a commit could empty the WAL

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
        if self._borrow():
            with _unless_busy(), self._writer.transaction("read"):
                return query(self._writer, *args, **kwargs)
        return await self.read(query, *args, **kwargs)

    async def write(
        self,
        change: Callable[[Connection], T],
        mode: Mode,
        conversations: Collection[str] = (),
        *,
        light: bool = False,
    ) -> T:
        """A `light` change runs on the loop if it can: a thread waits for the GIL at each query."""

        def run() -> T:
            with self._writer.transaction(mode, conversations):
                return change(self._writer)

        if light and self._borrow():
            self._pages += len(conversations) + (10 if mode == "durable" else 2)
            with _unless_busy():
                if mode == "write" and self._pages < PAGES_PER_CHECKPOINT:
                    return run()
                with ExitStack() as transaction:
                    transaction.enter_context(self._writer.transaction(mode))
                    result = change(self._writer)
                    commit = transaction.pop_all().close
                await self._commit_on_thread(commit)
                return result
        return await self._on_thread(run)

    async def changed_elsewhere(self) -> Collection[str] | None:
        ask = self.database.changed_elsewhere
        return ask() if self._borrow() else await self._on_thread(ask)

    async def erase_deleted(self) -> None:
        if self.database.embedded and await self.glance(has_deleted):
            await self._on_thread(self._writer.erase_deleted)

    def _borrow(self) -> bool:
        """Take the writer's connection for the loop, until its next `await`, if it is free."""
        if free := self.database.embedded and not self._writing.unfinished:
            self._writer.hurry(True)
        return free

    def _commit_on_thread(self, commit: Callable[[], None]) -> asyncio.Future[None]:
        """For a commit that waits for the disk: to sync, or to empty the WAL when that is due."""
        if self._pages < PAGES_PER_CHECKPOINT:
            return self._writing.submit(commit)
        self._pages = 0
        return self._on_thread(commit)

    def _on_thread(self, work: Callable[[], T]) -> asyncio.Future[T]:
        def patiently() -> T:
            self._writer.hurry(False)
            return work()

        return self._writing.submit(patiently)

    def _close(self) -> None:
        self._reading.shutdown()
        self._writing.close()
        for reader in self._readers.values():
            reader.close()
        self.database.close()
