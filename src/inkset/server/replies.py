"""Values and errors as HTTP responses."""

from collections.abc import Mapping

import msgspec
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from inkset.conversation.errors import Error, InksetError
from inkset.conversation.wire import ErrorReply

STATUSES = {
    "bad_request": 400,
    "unidentified": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "too_slow": 408,
    "busy": 409,
    "conflict": 409,
    "version_mismatch": 409,
    "too_large": 413,
    "unsupported": 415,
    "too_many": 429,
    "overloaded": 503,
    "shutting_down": 503,
    "store_busy": 503,
    "store_failed": 503,
    "store_full": 507,
}
_HEADERS = {401: {"www-authenticate": "Bearer"}, 408: {"connection": "close"}}
PRIVATE = {"cache-control": "no-store", "x-content-type-options": "nosniff"}


class StatusError(InksetError):
    """An error whose status does not follow from its code."""

    def __init__(self, status: int, error: Error, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(error.code, error.message)
        self.status = status
        self.headers = headers or {}


def json_reply(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, PRIVATE, "application/json")


async def refuse(error: InksetError, scope: Scope, receive: Receive, send: Send) -> None:
    response = json_reply(ErrorReply(error.error), STATUSES.get(error.code, 500))
    if isinstance(error, StatusError):
        response.status_code = error.status
        response.headers.update(error.headers)
    response.headers.update(_HEADERS.get(response.status_code, {}))
    if scope["type"] == "http" or "websocket.http.response" in scope.get("extensions", ()):
        await response(scope, receive, send)
    else:
        await send({"type": "websocket.close", "code": 1008})
