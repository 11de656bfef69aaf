"""Turns as readers see them: a record, with the events logged since applied on top."""

from typing import NamedTuple

from inkset.conversation.reducer import Reducer
from inkset.conversation.turns import IN_CONTEXT, Conversation, Turn
from inkset.store import conversations, log, turns
from inkset.store.database import Connection, Row
from inkset.store.packing import packed, unpacked
from inkset.store.turns import TurnRow

PAGE = 20
_LONGEST_HISTORY = 2000  # turns, for when they hold next to no text


class Fold(NamedTuple):
    record: bytes
    size: int


def load(db: Connection, key: str, id: str) -> Turn:
    number = turns.get(db, key, id).number
    [row] = db.run("SELECT record, unfolded FROM turns WHERE number = ?", number)
    return _turn(db, key, row)


def snapshot(db: Connection, key: str, before: int | None = None) -> Conversation:
    """A page of turns. The newest page reaches back to the turn that is under way."""
    head = conversations.head(db, key)
    limit = PAGE
    if before is None and (unfinished := turns.unfinished(db, key)):
        [(count,)] = db.run(
            "SELECT count(*) FROM turns WHERE conversation = ? AND position >= ?",
            *(key, unfinished[0].position),
        )
        limit = max(limit, count)
    rows = db.run(
        "SELECT record, unfolded FROM turns WHERE conversation = ? AND position < ?"
        " ORDER BY position DESC LIMIT ?",
        *(key, head.position + 1 if before is None else before, limit + 1),
    )
    page = [_turn(db, key, row) for row in reversed(rows[:limit])]
    return Conversation(
        conversations.id_of(key), page, head.title, head.position, len(rows) > limit
    )


def history(db: Connection, key: str, newest: str, budget: int) -> list[Turn]:
    """The turns of a branch that a model may see, oldest first, until `budget` bytes are passed."""
    rows = db.run(
        """
        WITH RECURSIVE branch (number, parent, total, depth) AS (
            SELECT number, parent, size, 1 FROM turns WHERE conversation || id = ?
            UNION ALL
            SELECT turns.number, turns.parent, total + size, depth + 1
            FROM branch JOIN turns ON conversation || id = ? || branch.parent
            WHERE total <= ? AND depth < ?
        )
        SELECT record, unfolded FROM branch JOIN turns ON turns.number = branch.number
        WHERE state IN ('completed', 'stopped') ORDER BY depth DESC
        """,
        *(key + newest, key, budget, _LONGEST_HISTORY),
    )
    return [_turn(db, key, row) for row in rows]


def fold_of(turn: Turn) -> Fold:
    """A finished turn as one record, and the least that it adds to a model's context."""
    size = 0
    if turn.state in IN_CONTEXT:
        parts = turn.prompt.parts + turn.answer.parts
        size = sum(len(p.plain_text) + len((p.call and p.call.result) or "") for p in parts)
    return Fold(packed(turn), size)


def save_fold(db: Connection, row: TurnRow, fold: Fold) -> bool:
    """Put the record in place of the turn's events, unless it is folded or deleted already."""
    saved = db.run(
        "UPDATE turns SET record = ?, size = ?, unfolded = NULL, due = NULL"
        " WHERE number = ? AND unfolded IS NOT NULL RETURNING number",
        *(*fold, row.number),
    )
    if saved:
        log.drop_turn(db, row.key, row.position)
    return bool(saved)


def _turn(db: Connection, key: str, row: Row) -> Turn:
    record, unfolded = row
    try:
        turn = unpacked(record)
    except ValueError as error:
        raise log.corrupt(key, error) from error
    if unfolded:
        reducer = Reducer(Conversation(turns=[turn]))
        for event in log.of_turn(db, key, turn.position):
            reducer.apply(event)
    return turn
