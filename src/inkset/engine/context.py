"""The request that an agent is called with, built afresh from the store for each run."""

from functools import partial

from inkset.conversation.agent import Request
from inkset.conversation.messages import Part
from inkset.conversation.turns import checked_id
from inkset.engine.commit import Lease
from inkset.store import blobs, records, turns
from inkset.store.conversations import id_of, user_of
from inkset.store.database import Connection
from inkset.store.store import Store


async def request_for(store: Store, lease: Lease, history_bytes: int) -> Request:
    request = await store.read(_load, lease, history_bytes)
    request.read = partial(_read_file, store, lease.turn.key)
    return request


def _load(db: Connection, lease: Lease, history_bytes: int) -> Request:
    row = lease.turn
    turn = records.load(db, row.key, row.id)
    history = records.history(db, row.key, row.parent, history_bytes) if row.parent else []
    request = Request(
        turn.prompt,
        history,
        since=history,
        answer=turn.answer,
        user=user_of(row.key),
        conversation=id_of(row.key),
        turn=row.id,
    )
    if row.saved_by:
        saved_at = turns.get(db, row.key, row.saved_by).position
        request.state = blobs.read_state(db, row.key, row.saved_by)
        request.since = [earlier for earlier in history if earlier.position > saved_at]
    return request


async def _read_file(store: Store, key: str, part: Part) -> bytes:
    id = checked_id(str(part.attributes.get("file")), "file")
    return await store.read(blobs.read_file, key, id)
