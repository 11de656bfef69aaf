"""Copies one moment of a store into an empty one, of either kind."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from inkset.conversation.errors import InksetError
from inkset.store import records, search
from inkset.store.database import Connection, Row
from inkset.store.sqlite import Sqlite
from inkset.store.store import Location, database_at
from inkset.store.words import words_of

# For each table: the columns that order it, and how many rows to hold at a time.
_TABLES = {
    "conversations": (("key",), 1000),
    "turns": (("number",), 100),
    "log": (("conversation", "position"), 1000),
    "states": (("conversation", "turn"), 100),
    "files": (("conversation", "id"), 2),
    "tokens": (("digest",), 1000),
}


class Copied(NamedTuple):
    conversations: int
    turns: int


def copy_store(source: Location, target: Location) -> Copied:
    """All or nothing. A turn that was running is failed in the copy, with its text kept."""
    with closing(database_at(source)) as origin, closing(database_at(target)) as destination:
        if isinstance(origin, Sqlite) and not Path(origin.description).is_file():
            raise InksetError("not_found", f"There is no store at {origin.description}.")
        reader, writer = origin.open(), destination.open()
        with reader.transaction("read"), writer.transaction("durable"):
            if any(writer.run(f"SELECT 1 FROM {table} LIMIT 1") for table in _TABLES):
                raise InksetError("conflict", f"{destination.description} is not empty.")
            for table in _TABLES:
                for rows in _pages(reader, table):
                    writer.insert(table, rows)
            _index(reader, writer)
            # No process holds this lock.
            writer.run("UPDATE turns SET owner = '0' WHERE state = 'running'")
            writer.resume_numbering()
            [counts] = writer.run("SELECT count(DISTINCT conversation), count(*) FROM turns")
        return Copied(*counts)


def _pages(db: Connection, table: str, columns: str = "") -> Iterator[list[Row]]:
    order, size = _TABLES[table]
    key, marks = ", ".join(order), ", ".join("?" * len(order))
    select = f"SELECT {key}, {columns or table + '.*'} FROM {table}"
    rows = db.run(f"{select} ORDER BY {key} LIMIT {size}")
    while rows:
        yield [row[len(order) :] for row in rows]
        last = rows[-1][: len(order)]
        rows = db.run(f"{select} WHERE ({key}) > ({marks}) ORDER BY {key} LIMIT {size}", *last)


def _index(reader: Connection, writer: Connection) -> None:
    """The index is the one thing that each database keeps its own way, so it is made anew."""
    for rows in _pages(reader, "turns", "number, conversation, id"):
        for number, key, id in rows:
            search.index_turn(
                writer, key, number, words_of(search.text_of(records.load(reader, key, id)))
            )
    for rows in _pages(reader, "conversations", "key, title"):
        for key, title in rows:
            if title:
                search.index_title(writer, key, title)
