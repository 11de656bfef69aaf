"""The store's format, as the steps that lead to it. A released step never changes."""

from collections.abc import Mapping

from inkset.conversation.errors import InksetError
from inkset.store.database import Connection

# The names in braces are spelled by each database. No two indexes of `turns` can serve one query:
# a planner that has seen only short conversations would think them equal, and read long ones whole.
# So `unfolded` repeats the conversation's key, until the turn is folded.
MIGRATIONS = [
    """
    CREATE TABLE conversations (
        key TEXT PRIMARY KEY,
        user_name TEXT NOT NULL,
        position BIGINT NOT NULL,
        run TEXT,
        newest TEXT,
        title TEXT NOT NULL,
        version TEXT,
        updated DOUBLE PRECISION NOT NULL
    );
    CREATE INDEX conversations_by_time ON conversations (user_name, updated, key)
        WHERE newest IS NOT NULL;
    CREATE TABLE turns (
        number {serial_key},
        conversation TEXT NOT NULL,
        id TEXT NOT NULL,
        parent TEXT,
        position BIGINT NOT NULL,
        state TEXT NOT NULL,
        digest TEXT NOT NULL,
        attended INTEGER NOT NULL,
        seconds DOUBLE PRECISION NOT NULL,
        owner TEXT,
        due DOUBLE PRECISION,
        unfolded TEXT,
        size BIGINT NOT NULL,
        saved_by TEXT,
        record {bytes} NOT NULL
    );
    CREATE UNIQUE INDEX turns_by_id ON turns ((conversation || id));
    CREATE UNIQUE INDEX turns_by_position ON turns (conversation, position);
    CREATE UNIQUE INDEX one_turn_at_a_time ON turns (conversation)
        WHERE state IN ('running', 'waiting');
    CREATE INDEX unfolded_turns ON turns (unfolded, position) WHERE unfolded IS NOT NULL;
    CREATE TABLE log (
        conversation TEXT NOT NULL,
        position BIGINT NOT NULL,
        turn BIGINT NOT NULL,
        event {bytes} NOT NULL,
        PRIMARY KEY (conversation, position)
    ) {clustered};
    CREATE TABLE states (
        conversation TEXT NOT NULL,
        turn TEXT NOT NULL,
        data {bytes} NOT NULL,
        PRIMARY KEY (conversation, turn)
    );
    CREATE TABLE files (
        conversation TEXT NOT NULL,
        id TEXT NOT NULL,
        data {bytes} NOT NULL,
        PRIMARY KEY (conversation, id)
    );
    CREATE TABLE tokens (
        digest TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        user_name TEXT NOT NULL,
        created DOUBLE PRECISION NOT NULL,
        revoked INTEGER NOT NULL
    );
    {search_table}
    """,
]


def migrate(db: Connection, spelling: Mapping[str, str], place: str) -> None:
    """Bring the store to the newest format, in a transaction that excludes other migrations."""
    db.run("CREATE TABLE IF NOT EXISTS inkset_format (version INTEGER PRIMARY KEY)")
    [(version,)] = db.run("SELECT coalesce(max(version), 0) FROM inkset_format")
    if version > len(MIGRATIONS):
        raise InksetError(
            "store_too_new",
            f"The store at {place} has format {version}, and this Inkset reads up to "
            f"{len(MIGRATIONS)}. Upgrade Inkset; nothing was changed.",
        )
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        for statement in script.format_map(spelling).split(";"):
            db.run(statement)
        db.run("INSERT INTO inkset_format VALUES (?)", number)
