"""The events that have not been folded yet. A conversation numbers them from 1, with no gap."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from inkset.conversation.backend import Batch
from inkset.conversation.errors import InksetError
from inkset.conversation.events import Event, decode_event, encode_event
from inkset.store.conversations import id_of
from inkset.store.database import Connection, Row

NO_TURN = 0
_LONGEST_CATCH_UP = 2000  # past this many events, a snapshot is cheaper


class Output(msgspec.Struct):
    """What one run has yielded since the last commit."""

    key: str
    run: str
    turn: int  # the turn's position
    events: Sequence[Event]


def corrupt(key: str, error: Exception) -> InksetError:
    return InksetError(
        "store_corrupt",
        f"Conversation {id_of(key)} has a record that can't be read ({error}). Nothing was reset.",
    )


def append(db: Connection, key: str, turn: int, events: Sequence[Event]) -> Batch:
    [(last,)] = db.run(
        "UPDATE conversations SET position = position + ? WHERE key = ? RETURNING position",
        *(len(events), key),
    )
    db.insert("log", _rows(key, last, turn, events))
    return Batch(last, events)


def append_outputs(db: Connection, outputs: Iterable[Output]) -> list[tuple[str, Batch]]:
    """Append for many runs in a few statements. A run that was ended appends nothing."""
    by_length: dict[int, dict[str, Output]] = defaultdict(dict)
    for output in outputs:
        by_length[len(output.events)][output.run] = output
    rows: list[Row] = []
    batches = []
    for length, group in by_length.items():
        advanced = db.run(
            "UPDATE conversations SET position = position + ?"
            " WHERE key = ANY(?) AND run = ANY(?) RETURNING run, position",
            *(length, [output.key for output in group.values()], list(group)),
        )
        for run, last in advanced:
            output = group[run]
            rows += _rows(output.key, last, output.turn, output.events)
            batches.append((output.key, Batch(last, output.events)))
    db.insert("log", rows)
    return batches


def between(db: Connection, key: str, position: int, last: int) -> Batch | None:
    """The events after `position`, or None if the log no longer has them all."""
    if not 0 <= last - position <= _LONGEST_CATCH_UP:
        return None
    rows = db.run(
        "SELECT event FROM log WHERE conversation = ? AND position > ? ORDER BY position",
        *(key, position),
    )
    events = _decode(key, rows)
    return Batch(last, events) if len(events) == last - position else None


def of_turn(db: Connection, key: str, turn: int) -> list[Event]:
    rows = db.run(
        "SELECT event FROM log WHERE conversation = ? AND position > ? AND turn = ?"
        " ORDER BY position",
        *(key, turn, turn),
    )
    return _decode(key, rows)


def drop_turn(db: Connection, key: str, turn: int) -> None:
    db.run("DELETE FROM log WHERE conversation = ? AND turn IN (?, ?)", key, turn, NO_TURN)


def _rows(key: str, last: int, turn: int, events: Sequence[Event]) -> list[Row]:
    numbered = enumerate(events, last - len(events) + 1)
    return [(key, position, turn, encode_event(event)) for position, event in numbered]


def _decode(key: str, rows: list[Row]) -> list[Event]:
    try:
        return [event for (data,) in rows if (event := decode_event(data)) is not None]
    except (msgspec.DecodeError, UnicodeError) as error:
        raise corrupt(key, error) from error
