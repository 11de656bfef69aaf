"""The request that an agent is called with, built afresh from the store for each run."""

from functools import partial

import msgspec

from inkset.conversation.agent import Request
from inkset.conversation.messages import Message, Part
from inkset.conversation.turns import checked_id
from inkset.engine.commit import Lease
from inkset.store import blobs, records, turns
from inkset.store.conversations import id_of, user_of
from inkset.store.database import Connection
from inkset.store.store import Store
from inkset.store.turns import TurnRow


async def request_for(store: Store, lease: Lease, history_bytes: int) -> Request:
    row = lease.turn
    if lease.opening:  # a copy, since readers hold it too
        request = Request(msgspec.convert(msgspec.to_builtins(lease.opening), Message))
    else:
        request = await store.read(_load, row, history_bytes)
    request.user, request.conversation, request.turn = user_of(row.key), id_of(row.key), row.id
    request.read = partial(_read_file, store, row.key)
    return request


def _load(db: Connection, row: TurnRow, history_bytes: int) -> Request:
    turn = records.load(db, row.key, row.id)
    history = records.history(db, row.key, row.parent, history_bytes) if row.parent else []
    request = Request(turn.prompt, history, since=history, answer=turn.answer)
    if row.saved_by:
        saved_at = turns.get(db, row.key, row.saved_by).position
        request.state = blobs.read_state(db, row.key, row.saved_by)
        request.since = [earlier for earlier in history if earlier.position > saved_at]
    return request


async def _read_file(store: Store, key: str, part: Part) -> bytes:
    id = checked_id(str(part.attributes.get("file")), "file")
    return await store.read(blobs.read_file, key, id)
