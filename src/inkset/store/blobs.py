"""What is kept beside the turns: files, and the states that agents saved."""

import hashlib
import zlib
from typing import Any

import msgspec

from inkset.conversation.errors import InksetError
from inkset.store.database import Connection
from inkset.store.log import corrupt


def file_id(data: bytes) -> str:
    """A file is named for its content, so a conversation stores it once."""
    return hashlib.sha256(data).hexdigest()[:32]


def add_file(db: Connection, key: str, id: str, data: bytes) -> None:
    db.run("INSERT INTO files VALUES (?, ?, ?) ON CONFLICT DO NOTHING", key, id, data)


def read_file(db: Connection, key: str, id: str) -> bytes:
    for (data,) in db.run("SELECT data FROM files WHERE conversation = ? AND id = ?", key, id):
        return bytes(data)
    raise InksetError("not_found", f"The conversation has no file {id}.")


def save_state(db: Connection, key: str, turn: str, state: bytes) -> None:
    # A framework's session repeats its history in every turn.
    db.run(
        "INSERT INTO states VALUES (?, ?, ?)"
        " ON CONFLICT (conversation, turn) DO UPDATE SET data = excluded.data",
        *(key, turn, zlib.compress(state, 1)),
    )


def read_state(db: Connection, key: str, turn: str) -> Any:
    rows = db.run("SELECT data FROM states WHERE conversation = ? AND turn = ?", key, turn)
    try:
        return msgspec.json.decode(zlib.decompress(rows[0][0]))
    except (IndexError, zlib.error, msgspec.DecodeError) as error:
        raise corrupt(key, error) from error


def drop_state(db: Connection, key: str, turn: str) -> None:
    db.run("DELETE FROM states WHERE conversation = ? AND turn = ?", key, turn)
