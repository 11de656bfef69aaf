"""What differs between databases. Every query is written once, against these."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

Row = tuple[Any, ...]
Mode = Literal["read", "write", "durable"]
"""A read sees one moment. A write survives our death, and a durable one the machine's."""


class Connection(Protocol):
    """Used by one thread at a time. A driver's error leaves it as an `InksetError`."""

    def run(self, sql: str, *values: Any) -> list[Row]:
        """Values stand for `?`, and a list for the one in `= ANY(?)`."""

    def insert(self, table: str, rows: Sequence[Row]) -> None: ...

    def transaction(
        self, mode: Mode, conversations: Collection[str] = ()
    ) -> AbstractContextManager[None]:
        """A write has these conversations to itself, and other processes hear that they changed."""

    def hurry(self, on: bool) -> None:
        """In a hurry, a held lock is `store_busy` at once, and a commit does no housekeeping."""

    def index(self, document: int, words: Sequence[str]) -> None: ...

    def unindex(self, documents: list[int]) -> None: ...

    def matching(self, words: Sequence[str]) -> tuple[str, str]:
        """A query for each `document` with all the words, the last as a prefix; and its value."""

    def resume_numbering(self) -> None:
        """After turns were inserted with their numbers: number new ones from the highest."""

    def erase_deleted(self) -> None:
        """Outside a transaction: one short step towards leaving no copy of deleted rows."""

    def close(self) -> None: ...


class Database(Protocol):
    description: str
    """Where it is, with no password."""
    embedded: bool
    """Whether it is in this process, and so can hurry, and tells of changes at once."""
    owner: str
    """This process's name, whose lock it holds from `open` to `close`."""

    def open(self) -> Connection:
        """Migrate, take the owner's lock, and return the connection for writing."""

    def connect(self) -> Connection: ...

    def is_alive(self, owner: str) -> bool: ...

    def changed_elsewhere(self) -> Collection[str] | None:
        """The ids of the conversations that others wrote to since the last call. None: any."""

    def close(self) -> None: ...
