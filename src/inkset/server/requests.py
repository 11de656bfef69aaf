"""What a route takes from a request: whose it is, and its body."""

import asyncio
from typing import TypeVar

import msgspec
from starlette.requests import HTTPConnection, Request

from inkset.conversation.errors import InksetError
from inkset.engine.account import Account
from inkset.engine.engine import Engine

T = TypeVar("T")
ENGINE, USER = "inkset.engine", "inkset.user"
SMALL_BODY = 32 * 1024
_MOST_VALUES = 1_500_000
_SLOWEST_BYTES_A_SECOND = 10_000


def engine_of(connection: HTTPConnection) -> Engine:
    engine: Engine = connection.scope[ENGINE]
    return engine


def account_of(connection: HTTPConnection) -> Account:
    """The only way from a route to a conversation, so no route can forget whose it is."""
    if (user := connection.scope[USER]) is None:
        raise InksetError("unidentified", "Sign in, or pass a token in INKSET_TOKEN.")
    return Account(engine_of(connection), user)


async def read_json(request: Request, shape: type[T], limit: int | None = None) -> T:
    body = await _read(request, limit or engine_of(request).limits.body_bytes)
    # Decoding holds up everyone, for a time that follows the values and not the bytes.
    if len(body) > _MOST_VALUES and sum(map(body.count, b",[{")) > _MOST_VALUES:
        raise InksetError("too_large", f"The body has over {_MOST_VALUES:,} values.")
    try:
        return msgspec.json.decode(body, type=shape)
    except RecursionError:
        raise InksetError("bad_request", "The body is nested too deeply.") from None
    except msgspec.ValidationError as error:
        raise InksetError("bad_request", f"The body is not as expected: {error}") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InksetError("bad_request", f"The body is not JSON in UTF-8: {error}") from None


def whole_number(value: str | None, name: str) -> int | None:
    if value and not (value.isascii() and value.isdecimal() and len(value) < 19):
        raise InksetError("bad_request", f"{name} is a position, not {value[:40]!r}.")
    return int(value) if value else None


async def _read(request: Request, limit: int) -> bytearray:
    too_large = InksetError("too_large", f"The body is over the limit of {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    due = asyncio.get_running_loop().time() + engine_of(request).limits.sender_seconds
    try:
        async with asyncio.timeout_at(due) as patience:
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
                patience.reschedule(due + len(body) / _SLOWEST_BYTES_A_SECOND)
    except TimeoutError:
        raise InksetError("too_slow", "The body did not arrive in time.") from None
    return body
