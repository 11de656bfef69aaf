"""The default database: one SQLite file in WAL mode, which several processes can share."""

import os
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from inkset.conversation.errors import InksetError
from inkset.store.database import Connection, Mode, Row
from inkset.store.migrations import migrate
from inkset.store.owners import OwnerLocks

_SPELLING = {
    "serial_key": "INTEGER PRIMARY KEY AUTOINCREMENT",
    "bytes": "BLOB",
    "clustered": "WITHOUT ROWID",
    "search_table": (
        "CREATE VIRTUAL TABLE search USING fts5(words, tokenize=ascii, detail=none);"
        " CREATE TABLE erasing (pages INTEGER NOT NULL)"
    ),
}
_BUSY_SECONDS = 10
PAGES_PER_CHECKPOINT = 1000
_ROWS_PER_INSERT = 128
_PAGES_PER_ERASURE = 250
_ERRORS = {
    sqlite3.SQLITE_FULL: ("store_full", "Free some disk space."),
    sqlite3.SQLITE_READONLY: ("store_read_only", "Make it writable, or choose another store."),
    sqlite3.SQLITE_BUSY: ("store_busy", "Another process is holding it."),
    sqlite3.SQLITE_CORRUPT: ("store_corrupt", "Restore a backup; nothing was reset."),
    sqlite3.SQLITE_NOTADB: ("store_corrupt", "Choose another file; nothing was reset."),
}


def _failure(error: Exception) -> InksetError:
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    code, advice = _ERRORS.get(primary_code, ("store_failed", "Check its disk."))
    return InksetError(code, f"The store failed: {error}. {advice}")


def has_deleted(db: Connection) -> bool:
    """Whether `erase_deleted` has work to do."""
    return bool(db.run("SELECT 1 FROM erasing"))


class SqliteConnection:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(
            path,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=256,
        )
        self._pragmas: dict[str, object] = {}
        # Or each commit of many turns would spill its statement journal into a temporary file.
        self._execute("PRAGMA temp_store = MEMORY")

    def run(self, sql: str, *values: Any) -> list[Row]:
        lists = [value for value in values if isinstance(value, list)]
        if not lists:
            return self._execute(sql, values)
        if all(len(each) == 1 for each in lists):  # which needs no temporary tables
            bound = [v[0] if isinstance(v, list) else v for v in values]
            return self._execute(sql.replace("= ANY(?)", "= ?"), bound)
        bound = [msgspec.json.encode(v).decode() if isinstance(v, list) else v for v in values]
        return self._execute(sql.replace("= ANY(?)", "IN (SELECT value FROM json_each(?))"), bound)

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        # Each step of `executemany` would give up the GIL, and wait to get it back.
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            some = rows[start : start + _ROWS_PER_INSERT]
            marks = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
            self._execute(f"INSERT INTO {table} VALUES {marks}", list(chain.from_iterable(some)))

    @contextmanager
    def transaction(self, mode: Mode, conversations: Collection[str] = ()) -> Iterator[None]:
        if mode != "read":
            self._set("synchronous", "FULL" if mode == "durable" else "NORMAL")
        self._execute("BEGIN" if mode == "read" else "BEGIN IMMEDIATE")
        try:
            yield
            self._execute("COMMIT")
        finally:
            if self._db.in_transaction:
                self._execute("ROLLBACK")

    def hurry(self, on: bool) -> None:
        self._set("busy_timeout", 0 if on else _BUSY_SECONDS * 1000)
        self._set("wal_autocheckpoint", 0 if on else PAGES_PER_CHECKPOINT)

    def index(self, document: int, words: Sequence[str]) -> None:
        self.run("REPLACE INTO search (rowid, words) VALUES (?, ?)", document, " ".join(words))

    def unindex(self, documents: list[int]) -> None:
        self.run("DELETE FROM search WHERE rowid = ANY(?)", documents)
        # FTS5 keeps deleted words until all of it is merged, which a negative count starts.
        self.run("DELETE FROM erasing")
        self.run("INSERT INTO erasing VALUES (?)", -_PAGES_PER_ERASURE)

    def matching(self, words: Sequence[str]) -> tuple[str, str]:
        expression = " ".join(f'"{word}"' for word in words) + "*"
        return "SELECT rowid AS document FROM search WHERE search MATCH ?", expression

    def resume_numbering(self) -> None:
        """SQLite does that by itself."""

    def erase_deleted(self) -> None:
        with self.transaction("write"):
            before = self._db.total_changes
            self.run("INSERT INTO search (search, rank) SELECT 'merge', pages FROM erasing")
            merged = self._db.total_changes - before < 2  # FTS5's sign of no work
            self.run("UPDATE erasing SET pages = ?", 0 if merged else _PAGES_PER_ERASURE)
        # The WAL has old copies of pages. A reader, such as a backup, must not hold up the writer.
        self.hurry(True)
        [(busy, _, _)] = self._execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self.hurry(False)
        if not busy:
            with self.transaction("write"):
                self.run("DELETE FROM erasing WHERE pages = 0")

    def data_version(self) -> list[Row]:
        return self._execute("PRAGMA data_version")

    def close(self) -> None:
        self._db.close()

    def _set(self, pragma: str, value: object) -> None:
        if self._pragmas.get(pragma) != value:
            self._execute(f"PRAGMA {pragma} = {value}")
            self._pragmas[pragma] = value

    def _execute(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        try:
            return self._db.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise _failure(error) from error


class Sqlite:
    embedded = True

    def __init__(self, path: Path) -> None:
        self._path = path.expanduser().resolve()
        self._owners = OwnerLocks(self._path.with_name(self._path.name + "-owners"))
        self._writer: SqliteConnection | None = None
        self._data_version: list[Row] = []
        self.description = str(self._path)
        self.owner = self._owners.ours

    def open(self) -> SqliteConnection:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._owners.starting():
                # SQLite gives its side files the mode of this one. Closing a descriptor of an
                # existing file would drop the locks of this process's other connections.
                if not self._path.exists():
                    os.close(os.open(self._path, os.O_CREAT | os.O_WRONLY, 0o600))
                self._writer = db = self.connect()
                db.run("PRAGMA secure_delete = ON")
                db.run("PRAGMA fullfsync = ON")  # macOS does not reach the disk without it
                with db.transaction("durable"):
                    migrate(db, _SPELLING, self.description)
                db.run("PRAGMA journal_mode = WAL")
                self._owners.acquire()
                self._data_version = db.data_version()
        except (OSError, sqlite3.Error, InksetError) as error:
            self.close()
            code = error.code if isinstance(error, InksetError) else "store_failed"
            raise InksetError(code, f"Can't open {self._path}. {error}") from error
        return db

    def connect(self) -> SqliteConnection:
        return SqliteConnection(self._path)

    def is_alive(self, owner: str) -> bool:
        return self._owners.is_alive(owner)

    def changed_elsewhere(self) -> Collection[str] | None:
        assert self._writer
        before, self._data_version = self._data_version, self._writer.data_version()
        return () if before == self._data_version else None

    def close(self) -> None:
        if self._writer:
            self._writer.close()
        self._owners.release()
