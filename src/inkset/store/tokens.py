"""Users' tokens. They are random, so a plain hash keeps them safe."""

import hashlib
import secrets
import time

from inkset.conversation.errors import InksetError
from inkset.store.database import Connection


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def checked_name(name: object) -> str:
    if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= 256):
        raise InksetError(
            "bad_request", "A user's name is a string of 1 to 256 printable characters."
        )
    return name


def add(db: Connection, name: str, *, adopt: bool = False) -> str:
    """A new token. With `adopt`, its user is the one who had no name before there were users."""
    token = "ink_" + secrets.token_urlsafe(32)
    earlier = db.run("SELECT user_name FROM tokens WHERE name = ?", checked_name(name))
    user = earlier[0][0] if earlier else "" if adopt else name
    if adopt and (user or db.run("SELECT 1 FROM tokens WHERE user_name = '' AND name <> ?", name)):
        raise InksetError("conflict", "Only one user can adopt, and only with their first token.")
    db.run("INSERT INTO tokens VALUES (?, ?, ?, ?, 0)", digest_of(token), name, user, time.time())
    return token


def revoke(db: Connection, name: str) -> int:
    rows = db.run("UPDATE tokens SET revoked = 1 WHERE name = ? AND revoked = 0 RETURNING 1", name)
    if not rows:
        raise InksetError("not_found", f"{name} has no token.")
    return len(rows)


def listing(db: Connection) -> list[tuple[str, float]]:
    return db.run("SELECT name, created FROM tokens WHERE revoked = 0 ORDER BY name, created")


def user_of(db: Connection, digest: str) -> str | None:
    rows = db.run("SELECT user_name FROM tokens WHERE digest = ? AND revoked = 0", digest)
    return rows[0][0] if rows else None


def ever_made(db: Connection) -> bool:
    return bool(db.run("SELECT 1 FROM tokens LIMIT 1"))


def revoked_among(db: Connection, digests: list[str]) -> set[str]:
    rows = db.run("SELECT digest FROM tokens WHERE digest = ANY(?) AND revoked = 1", digests)
    return {digest for (digest,) in rows}
