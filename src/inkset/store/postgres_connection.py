"""One connection to PostgreSQL, made again whenever it has been lost."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from inkset.conversation.errors import InksetError
from inkset.store.conversations import id_of
from inkset.store.database import Mode, Row

CHANNEL = "inkset"
_IDS_PER_NOTICE = 200  # a payload is under 8,000 bytes
_LARGEST_DOCUMENT = 900_000  # a tsvector is under 1 MB
_CONNECTING = {"connect_timeout": "5", "tcp_user_timeout": "20000", "keepalives_idle": "10"}
# The time-outs free the rows that a frozen process holds. Every query is by an index, in the order
# written, and a plan made from old statistics would not know that.
_SETTINGS = (
    "SET idle_in_transaction_session_timeout = '5s'; SET lock_timeout = '20s';"
    " SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;"
    " SET join_collapse_limit = 1; SET max_parallel_workers_per_gather = 0; SET jit = off;"
)
_ERRORS = {
    "53100": ("store_full", "Free some disk space."),
    "25006": ("store_read_only", "Connect to the primary."),
    "42501": ("store_read_only", "Grant this role the right to create and write tables."),
    "40P01": ("store_busy", "Try again."),
    "55P03": ("store_busy", "Another process is holding it."),
}


def changed_in(notices: Iterable[str], ours: str) -> set[str]:
    """The conversations that other processes' notices name."""
    split = (notice.split() for notice in notices)
    return {id for owner, *ids in filter(None, split) if owner != ours for id in ids}


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        code, advice = _ERRORS.get(error.sqlstate or "", ("store_failed", "Check the database."))
        cause = str(error).partition("\n")[0]  # later lines can quote a row
        raise InksetError(code, f"The store failed: {cause}. {advice}") from error


class PostgresConnection:
    def __init__(self, url: str, owner: str) -> None:
        self._url = url
        self._owner = owner
        self._db: psycopg.Connection[Row] | None = None

    @property
    def connected(self) -> bool:
        return self._db is not None and not self._db.closed

    def reconnect(self, script: str = "") -> None:
        self.close()
        options: dict[str, Any] = _CONNECTING | conninfo_to_dict(self._url)
        with _explained():
            self._db = psycopg.connect(autocommit=True, client_encoding="utf8", **options)
        try:
            self.run(_SETTINGS + script)
        except InksetError:
            self.close()
            raise

    def run(self, sql: str, *values: Any) -> list[Row]:
        assert self._db
        with _explained():
            # A list as binary is not escaped element by element.
            sql = sql.replace("ANY(?)", "ANY(%b)").replace("?", "%s")
            cursor = self._db.execute(
                sql.encode(), values or None, prepare=None if values else False
            )
            return cursor.fetchall() if cursor.description else []

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        assert self._db
        if rows:
            with _explained(), self._db.cursor().copy(f"COPY {table} FROM STDIN".encode()) as copy:
                for row in rows:
                    copy.write_row(row)

    @contextmanager
    def transaction(self, mode: Mode, conversations: Collection[str] = ()) -> Iterator[None]:
        # Every commit is synced: otherwise a crash of the server would lose text that was shown.
        self._begin("REPEATABLE READ, READ ONLY" if mode == "read" else "READ COMMITTED")
        try:
            if conversations:
                self._lock(sorted(conversations))
            yield
            self.run(f"{self._notices_of(conversations)} COMMIT")
        finally:
            if self._db and self._db.info.transaction_status != TransactionStatus.IDLE:
                with suppress(InksetError):
                    self.run("ROLLBACK")

    def hurry(self, on: bool) -> None:
        """Every statement waits for the network."""

    def notices(self) -> list[str]:
        assert self._db
        with _explained():
            return [notice.payload for notice in self._db.notifies(timeout=0)]

    def index(self, document: int, words: Sequence[str]) -> None:
        sizes = accumulate(len(word.encode()) + 4 for word in words)
        fitting = [w for w, size in zip(words, sizes, strict=True) if size < _LARGEST_DOCUMENT]
        self.run(
            "INSERT INTO search VALUES (?, array_to_tsvector(string_to_array(?, ' ')))"
            " ON CONFLICT (document) DO UPDATE SET words = excluded.words",
            *(document, " ".join(fitting)),
        )

    def unindex(self, documents: list[int]) -> None:
        self.run("DELETE FROM search WHERE document = ANY(?)", documents)

    def matching(self, words: Sequence[str]) -> tuple[str, str]:
        expression = " & ".join(f"'{word}'" for word in words) + ":*"
        return "SELECT document FROM search WHERE words @@ ?::tsquery", expression

    def resume_numbering(self) -> None:
        self.run("SELECT setval(pg_get_serial_sequence('turns', 'number'), max(number)) FROM turns")

    def erase_deleted(self) -> None:
        """Autovacuum frees them, in its own time."""

    def close(self) -> None:
        if self._db:
            self._db.close()

    def _begin(self, isolation: str) -> None:
        if self.connected:
            with suppress(InksetError):  # it was lost while it lay idle
                self.run(f"BEGIN ISOLATION LEVEL {isolation}")
                return
        self.reconnect()
        self.run(f"BEGIN ISOLATION LEVEL {isolation}")

    def _lock(self, keys: list[str]) -> None:
        """In order, so that two processes never wait for each other."""
        rows = "SELECT key FROM conversations WHERE key = ANY(?) ORDER BY key FOR NO KEY UPDATE"
        if missing := sorted(set(keys) - {key for (key,) in self.run(rows, keys)}):
            # A conversation with no row yet is locked by name, and may have one by then.
            self.run(
                "SELECT pg_advisory_xact_lock(hashtext(key), 1) FROM unnest(?::text[]) AS key",
                missing,
            )
            self.run(rows, missing)

    def _notices_of(self, keys: Collection[str]) -> str:
        ids = [id_of(key) for key in keys]  # hex digits, so they need no quoting
        return "".join(
            f"NOTIFY {CHANNEL}, '{self._owner} {' '.join(ids[at : at + _IDS_PER_NOTICE])}';"
            for at in range(0, len(ids), _IDS_PER_NOTICE)
        )
