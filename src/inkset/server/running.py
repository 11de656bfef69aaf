"""An app between its start and its end: each request is guarded, identified and routed."""

import logging
from collections.abc import Awaitable, Collection

from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.routing import Router
from starlette.types import Message, Receive, Scope, Send

from inkset.conversation.errors import Error, InksetError
from inkset.engine.engine import Engine
from inkset.server import guards
from inkset.server.replies import StatusError, refuse
from inkset.server.requests import ENGINE, USER
from inkset.server.streams import interruptible
from inkset.server.users import Users

logger = logging.getLogger("inkset.server")
_HTTP_CODES = {401: "unidentified", 403: "forbidden", 404: "not_found", 405: "method_not_allowed"}


class Running:
    def __init__(
        self, engine: Engine, users: Users, router: Router, origins: Collection[str]
    ) -> None:
        self.engine = engine
        self._users = users
        self._router = router
        self._origins = origins
        self._with_cors = CORSMiddleware(
            self._answer,
            allow_origins=list(origins),
            allow_methods=["GET", "POST", "PUT", "PATCH", "DELETE"],
            allow_headers=["*"],  # the origin is the guard, and `identify` may read any header
            allow_credentials=True,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        try:
            if not self._users.identified:
                guards.check_local(connection)
            guards.check_origin(connection, self._origins)
        except InksetError as error:
            await refuse(error, scope, receive, send)
        else:
            answer = self._with_cors if "origin" in connection.headers else self._answer
            await answer(dict(scope), receive, send)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        last: Message = {}

        def tracked_send(message: Message) -> Awaitable[None]:
            nonlocal last
            last = message
            return send(message)

        try:
            await self._route(HTTPConnection(scope), receive, tracked_send)
            if last.get("more_body"):  # its token was revoked
                await send({"type": "http.response.body"})
        except ClientDisconnect:
            pass
        except Exception as error:
            if last:
                raise
            await refuse(_explained(error), scope, receive, send)

    async def _route(self, connection: HTTPConnection, receive: Receive, send: Send) -> None:
        guards.check_body_type(connection)
        scope = connection.scope
        scope[ENGINE], scope[USER] = self.engine, await self._users.user_of(connection)
        # Starlette's errors come to us as exceptions, not to a host application's handlers.
        scope["starlette.exception_handlers"] = ({}, {})
        scope.setdefault("app", self)
        async with interruptible() as interrupt:
            with self._users.watching(connection, interrupt):
                await self._router(scope, receive, send)


def _explained(error: Exception) -> InksetError:
    if isinstance(error, InksetError):
        return error
    if isinstance(error, HTTPException):
        code = _HTTP_CODES.get(error.status_code, "bad_request")
        return StatusError(error.status_code, Error(code, f"{error.detail}."), error.headers)
    logger.error("A request failed", exc_info=error)
    return InksetError("internal", f"The server raised {type(error).__name__}. Its log has more.")
