"""A turn's row: where it stands in its life, and which process runs it."""

from typing import NamedTuple

from inkset.conversation.errors import InksetError
from inkset.conversation.turns import State, Turn
from inkset.store.database import Connection
from inkset.store.packing import packed


class TurnRow(NamedTuple):
    number: int
    key: str
    id: str
    parent: str | None
    position: int
    state: State
    digest: str  # of the prompt, to tell a repeated send from a clash of ids
    attended: bool
    seconds: float  # how long it may run
    owner: str | None
    due: float | None  # running: its deadline; ended: when to fold it
    saved_by: str | None  # the nearest turn of the branch, up to this one, that saved a state


_COLUMNS = (
    "number, conversation, id, parent, position, state, digest, attended, seconds, owner, due,"
    " saved_by"
)


def _select(db: Connection, condition: str, *values: object) -> list[TurnRow]:
    return [
        TurnRow(*row) for row in db.run(f"SELECT {_COLUMNS} FROM turns WHERE {condition}", *values)
    ]


def find(db: Connection, key: str, id: str) -> TurnRow | None:
    return next(iter(_select(db, "conversation || id = ?", key + id)), None)


def get(db: Connection, key: str, id: str) -> TurnRow:
    if row := find(db, key, id):
        return row
    raise InksetError("not_found", f"The conversation has no turn {id}.")


def with_prefix(db: Connection, key: str, prefix: str) -> list[TurnRow]:
    """The turns whose ids start so, oldest first."""
    bounds = key + prefix.ljust(32, "0"), key + prefix.ljust(32, "f")
    found = _select(db, "conversation || id BETWEEN ? AND ?", *bounds)
    ours = (row for row in found if row.key == key and row.id.startswith(prefix))
    return sorted(ours, key=lambda row: row.position)


def unfinished(db: Connection, key: str) -> list[TurnRow]:
    """The turn that is under way, then its queue."""
    return _select(
        db,
        "unfolded = ? AND state IN ('running', 'waiting', 'queued') ORDER BY position",
        key,
    )


def last_attempt(db: Connection, key: str, parent: str | None, digest: str) -> TurnRow | None:
    """The newest turn that put this prompt to this parent."""
    after = get(db, key, parent).position if parent else 0
    found = _select(
        db,
        "conversation = ? AND position > ? AND coalesce(parent, '') = ? AND digest = ?"
        " ORDER BY position DESC LIMIT 1",
        *(key, after, parent or "", digest),
    )
    return next(iter(found), None)


def to_fold(db: Connection, now: float, user: str | None, limit: int) -> list[TurnRow]:
    """The ended turns that are due, or all of one user's."""
    return _select(
        db,
        "unfolded IS NOT NULL AND state NOT IN ('running', 'waiting', 'queued')"
        f" AND {'due <= ?' if user is None else 'substr(unfolded, 33) = ?'} LIMIT ?",
        *(now if user is None else user, limit),
    )


def running(db: Connection) -> list[tuple[str, str, str, float]]:
    """The key, run, owner and deadline of every running turn."""
    return db.run(
        "SELECT key, run, owner, due FROM turns JOIN conversations ON key = conversation"
        " WHERE unfolded IS NOT NULL AND state = 'running'"
    )


def add(
    db: Connection, key: str, turn: Turn, digest: str, attended: bool, seconds: float
) -> TurnRow:
    [row] = db.run(
        "INSERT INTO turns (conversation, id, parent, position, state, digest, attended, seconds,"
        " unfolded, size, record) VALUES (?, ?, ?, ?, 'queued', ?, ?, ?, ?, 0, ?)"
        f" RETURNING {_COLUMNS}",
        *(key, turn.id, turn.parent, turn.position, digest, int(attended), seconds, key),
        packed(turn),
    )
    return TurnRow(*row)


def update(db: Connection, row: TurnRow) -> TurnRow:
    db.run(
        "UPDATE turns SET parent = ?, state = ?, owner = ?, due = ?, saved_by = ? WHERE number = ?",
        *(row.parent, row.state, row.owner, row.due, row.saved_by, row.number),
    )
    return row
