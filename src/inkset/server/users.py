"""Whose request it is: by the host application's login, by a token, or the one local user's."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from msgspec import Struct
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response

from inkset.conversation.errors import InksetError
from inkset.server.addresses import by_https, mount_path
from inkset.server.operations import Operation
from inkset.server.requests import SMALL_BODY, USER, engine_of, read_json
from inkset.store import tokens
from inkset.store.store import Store

Identify = Callable[[HTTPConnection], Awaitable[str | None] | str | None]
"""The name of a request's user, or None for a stranger."""
COOKIE = "inkset_token"
_COOKIE_SECONDS = 30 * 24 * 3600


class Users:
    def __init__(self, store: Store, identify: Identify | None) -> None:
        self._store = store
        self._identify = identify
        self._open: dict[Callable[[], None], str] = {}
        self.identified = identify is not None
        """Once true it stays so: revoking the last token does not open the door."""

    async def refresh(self) -> None:
        """Learn of the first token, and end the requests of revoked ones."""
        self.identified = self.identified or await self._store.glance(tokens.ever_made)
        if self._open:
            revoked = await self._store.glance(tokens.revoked_among, list(set(self._open.values())))
            for interrupt, digest in list(self._open.items()):
                if digest in revoked:
                    interrupt()

    async def user_of(self, connection: HTTPConnection) -> str | None:
        if not self.identified:
            return ""
        if self._identify is None:
            digest = _digest(connection)
            return await self._store.glance(tokens.user_of, digest) if digest else None
        found: object
        if inspect.iscoroutinefunction(self._identify):
            found = self._identify(connection)
        else:  # it may ask a database, and no stream should wait for that
            found = await run_in_threadpool(self._identify, connection)
        name = await found if inspect.isawaitable(found) else found
        return None if name is None or name == "" else tokens.checked_name(name)

    @contextmanager
    def watching(self, connection: HTTPConnection, interrupt: Callable[[], None]) -> Iterator[None]:
        """Call `interrupt` if the token that let this request in is revoked while it lasts."""
        by_token = self.identified and self._identify is None and connection.scope[USER] is not None
        if by_token and (digest := _digest(connection)):
            self._open[interrupt] = digest
        try:
            yield
        finally:
            self._open.pop(interrupt, None)


def _digest(connection: HTTPConnection) -> str | None:
    scheme, _, bearer = connection.headers.get("authorization", "").partition(" ")
    token = bearer.strip() if scheme.lower() == "bearer" else connection.cookies.get(COOKIE)
    return tokens.digest_of(token) if token else None


class SignIn(Struct):
    token: str


async def sign_in(request: Request) -> Response:
    """Trade a token for a cookie that scripts can't read."""
    token = (await read_json(request, SignIn, SMALL_BODY)).token.strip()
    if await engine_of(request).store.read(tokens.user_of, tokens.digest_of(token)) is None:
        raise InksetError("unidentified", "That token is unknown, or has been revoked.")
    return _with_cookie(request, token, _COOKIE_SECONDS)


async def sign_out(request: Request) -> Response:
    """Forget the cookie."""
    return _with_cookie(request, "", 0)


def _with_cookie(request: Request, token: str, seconds: int) -> Response:
    secure, path = by_https(request), mount_path(request) or "/"
    response = Response(status_code=204)
    response.set_cookie(
        COOKIE, token, seconds, path=path, secure=secure, httponly=True, samesite="lax"
    )
    return response


OPERATIONS = [
    Operation("POST", "/api/session", sign_in, body=SignIn, statuses=(204,)),
    Operation("DELETE", "/api/session", sign_out, statuses=(204,)),
]
