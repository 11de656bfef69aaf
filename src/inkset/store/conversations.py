"""The row that heads a conversation.

Its key is its id followed by its user. Deleting leaves the key and the position, so that
no position is ever used twice.
"""

from typing import NamedTuple

from inkset.conversation.errors import InksetError
from inkset.conversation.turns import Listing, Summary
from inkset.store.database import Connection

PAGE = 50


class Head(NamedTuple):
    position: int = 0
    run: str | None = None  # the token of the one run that may append
    newest: str | None = None  # a turn's id; without one, the conversation does not exist
    title: str = ""
    version: str | None = None


_HEAD = ", ".join(Head._fields)


def key_of(user: str, conversation: str) -> str:
    return conversation + user


def id_of(key: str) -> str:
    return key[:32]


def user_of(key: str) -> str:
    return key[32:]


def head(db: Connection, key: str) -> Head:
    rows = db.run(f"SELECT {_HEAD} FROM conversations WHERE key = ?", key)
    return Head(*rows[0]) if rows else Head()


def existing_head(db: Connection, key: str) -> Head:
    found = head(db, key)
    if found.newest is None:
        raise InksetError("not_found", f"There is no conversation {id_of(key)}.")
    return found


def reserve(db: Connection, key: str) -> Head:
    """The head, made if it is missing, so that two first turns can't both find it free."""
    [row] = db.run(
        "INSERT INTO conversations (key, user_name, position, title, updated)"
        " VALUES (?, ?, 0, '', 0)"
        f" ON CONFLICT (key) DO UPDATE SET position = conversations.position RETURNING {_HEAD}",
        key,
        user_of(key),
    )
    return Head(*row)


def note_turn(
    db: Connection, key: str, turn: str, title: str, version: str | None, now: float
) -> None:
    db.run(
        "UPDATE conversations SET newest = ?, title = ?, version = ?, updated = ? WHERE key = ?",
        *(turn, title, version, now, key),
    )


def set_run(db: Connection, key: str, run: str | None) -> None:
    db.run("UPDATE conversations SET run = ? WHERE key = ?", run, key)


def set_title(db: Connection, key: str, title: str) -> None:
    db.run("UPDATE conversations SET title = ? WHERE key = ?", title, key)


def positions_and_runs(db: Connection, keys: list[str]) -> dict[str, tuple[int, str | None]]:
    rows = db.run("SELECT key, position, run FROM conversations WHERE key = ANY(?)", keys)
    return {key: (position, run) for key, position, run in rows}


def listing(db: Connection, user: str, cursor: str | None) -> Listing:
    """A user's conversations, the last one written to first."""
    before, _, id = (cursor or "inf_").partition("_")
    try:
        after = (float(before), key_of(user, bytes.fromhex(id).hex()))
    except ValueError:
        raise bad_cursor() from None
    rows = db.run(
        "SELECT key, title, updated FROM conversations"
        " WHERE user_name = ? AND newest IS NOT NULL AND (updated, key) < (?, ?)"
        " ORDER BY updated DESC, key DESC LIMIT ?",
        *(user, *after, PAGE + 1),
    )
    page = [Summary(id_of(key), title, updated) for key, title, updated in rows[:PAGE]]
    return Listing(page, f"{page[-1].updated!r}_{page[-1].id}" if len(rows) > PAGE else None)


def bad_cursor() -> InksetError:
    return InksetError("bad_request", "The cursor is not the `next` of an earlier page.")


def delete(db: Connection, key: str) -> int:
    """Remove all that a conversation holds, and return its last position."""
    for table in ("turns", "log", "states", "files"):
        db.run(f"DELETE FROM {table} WHERE conversation = ?", key)
    [(position,)] = db.run(
        "UPDATE conversations SET position = position + 1, run = NULL, newest = NULL, title = '',"
        " version = NULL, updated = 0 WHERE key = ? RETURNING position",
        key,
    )
    return int(position)
