"""Full-text search.

A turn's text is document 2n, where n is its number. A title that the user gave is
document 2n + 1 of the conversation's first turn.
"""

import zlib

from inkset.conversation.turns import Listing, Summary, Turn
from inkset.store import records
from inkset.store.conversations import bad_cursor, id_of, user_of
from inkset.store.database import Connection
from inkset.store.words import excerpt, words_of

PAGE = 20
_MOST_WORDS = 64


def text_of(turn: Turn) -> str:
    names = [str(part.attributes.get("name", "")) for part in turn.prompt.files]
    return "\n".join([turn.prompt.text, turn.answer.text, *names])


def index_turn(db: Connection, key: str, number: int, words: list[str]) -> None:
    db.index(2 * number, _owned(user_of(key), words))


def index_title(db: Connection, key: str, title: str) -> None:
    [(first,)] = db.run(
        "SELECT number FROM turns WHERE conversation = ? ORDER BY position LIMIT 1", key
    )
    db.index(2 * first + 1, _owned(user_of(key), words_of(title)))


def unindex(db: Connection, key: str) -> None:
    rows = db.run("SELECT number FROM turns WHERE conversation = ?", key)
    db.unindex([2 * number + title for (number,) in rows for title in (0, 1)])


def search(db: Connection, user: str, query: str, cursor: str | None) -> Listing:
    """The user's conversations in which a turn or the title has every word, newest match first."""
    if cursor and not (cursor.isdecimal() and len(cursor) < 19):
        raise bad_cursor()
    if not (words := words_of(query, query=True)[:_MOST_WORDS]):
        return Listing([])
    matches, expression = db.matching(_owned(user, words))
    rows = db.run(
        f"SELECT key, title, updated, max(document) FROM ({matches}) AS matches"
        " CROSS JOIN turns CROSS JOIN conversations"
        " WHERE number = document / 2 AND key = conversation AND user_name = ?"
        " GROUP BY key HAVING max(document) < ? ORDER BY max(document) DESC LIMIT ?",
        *(expression, user, int(cursor or 2**62), PAGE + 1),
    )
    page = []
    for key, title, updated, document in rows[:PAGE]:
        page.append(summary := Summary(id_of(key), title, updated))
        if document % 2 == 0:
            [(summary.turn,)] = db.run("SELECT id FROM turns WHERE number = ?", document // 2)
            summary.excerpt = excerpt(text_of(records.load(db, key, str(summary.turn))), words[0])
    return Listing(page, str(rows[PAGE - 1][3]) if len(rows) > PAGE else None)


def _owned(user: str, words: list[str]) -> list[str]:
    """Each user has words of their own, so that nobody's search reads another's matches."""
    mark = f"§{zlib.crc32(user.encode()):08x}" if user else ""
    return [mark + word for word in words]
