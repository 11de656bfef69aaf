"""`/api`: a `Backend` over HTTP."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, cast
from urllib.parse import quote

from msgspec import Meta, Struct
from starlette.requests import Request
from starlette.responses import Response

from inkset.conversation.attachments import IMAGE_SIGNATURES, image_type
from inkset.conversation.backend import Accepts, Decision, Prompt, Title
from inkset.conversation.errors import InksetError
from inkset.conversation.export import EXTENSIONS, Format, export
from inkset.conversation.turns import Conversation, Listing, Turn
from inkset.conversation.wire import encode_batch, encode_unavailable
from inkset.engine.account import Account
from inkset.server.operations import EVENT_STREAM, Operation
from inkset.server.replies import PRIVATE, json_reply
from inkset.server.requests import SMALL_BODY, account_of, read_json, whole_number
from inkset.server.streams import Stream

_BYTES = "application/octet-stream"
_EXPORTS = {"markdown": "text/markdown", "json": "application/json"}


class Health(Struct):
    status: str


async def health(request: Request) -> Response:
    """Answers once the backend is ready."""
    return json_reply(Health("ready"))


async def get_accepts(request: Request) -> Response:
    """What a prompt may carry besides text files."""
    return json_reply(await account_of(request).accepts())


async def list_conversations(request: Request) -> Response:
    """A page of conversations, newest first, or of those that match `q`."""
    query = request.query_params
    listing = await account_of(request).conversations(query.get("q", ""), query.get("cursor"))
    return json_reply(listing)


async def get_conversation(request: Request) -> Response:
    """The newest turns, or those before a turn's position."""
    account, before = account_of(request), request.query_params.get("before")
    return json_reply(await account.snapshot(_id(request), whole_number(before, "`before`")))


async def rename_conversation(request: Request) -> Response:
    """Give a conversation a title."""
    account = account_of(request)
    await account.rename(_id(request), (await read_json(request, Title, SMALL_BODY)).title)
    return Response(status_code=204)


async def delete_conversation(request: Request) -> Response:
    """Remove a conversation with its text, index entries and files."""
    await account_of(request).delete(_id(request))
    return Response(status_code=204)


async def export_conversation(request: Request) -> Response:
    """One branch as Markdown, or everything as JSON."""
    account, id = account_of(request), _id(request)
    format = cast(Format, request.query_params.get("format", "markdown"))
    if format not in _EXPORTS:
        raise InksetError("bad_request", "`format` is markdown or json.")
    document = await export(account, id, format, request.query_params.get("through"))
    return _download(document, _EXPORTS[format], f"{id}.{EXTENSIONS[format]}")


async def get_file(request: Request) -> Response:
    """A file's bytes. Only a raster image is served as what it is."""
    data = await account_of(request).file(_id(request), request.path_params["file"])
    return _download(data, image_type(data) or _BYTES, request.query_params.get("name", "file"))


async def put_turn(request: Request) -> Response:
    """Send a prompt: 201 when the turn is new, 200 when this repeats it."""
    account = account_of(request)
    turn, new = await account.admit(*_turn_ids(request), await read_json(request, Prompt))
    return json_reply(turn, 201 if new else 200)


async def get_turn(request: Request) -> Response:
    """A turn as it is saved."""
    return json_reply(await account_of(request).turn(*_turn_ids(request)))


async def stop_turn(request: Request) -> Response:
    """Stop a turn, or withdraw it from the queue."""
    return json_reply(await account_of(request).stop(*_turn_ids(request)))


async def decide_call(request: Request) -> Response:
    """Approve or decline a tool call. The first decision stands."""
    account, decision = account_of(request), await read_json(request, Decision, SMALL_BODY)
    turn = await account.decide(*_turn_ids(request), decision.call_id, decision.approved)
    return json_reply(turn)


async def read_events(request: Request) -> Response:
    """A snapshot, or what came after `Last-Event-ID`, and then each event as it is stored."""
    account = account_of(request)
    position = whole_number(request.headers.get("last-event-id"), "Last-Event-ID")
    return Stream(_event_frames(account, _id(request), position))


async def _event_frames(
    account: Account, conversation: str, position: int | None
) -> AsyncGenerator[bytes, None]:
    with account.open_stream():
        async with aclosing(account.read(conversation, position)) as batches:
            yield encode_batch(await anext(batches))
            try:
                async for batch in batches:
                    yield encode_batch(batch)
            except InksetError as error:
                yield encode_unavailable(error.error)


def _download(data: bytes, media_type: str, name: str) -> Response:
    headers = {
        **PRIVATE,
        "content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
        "content-security-policy": "sandbox; default-src 'none'",
    }
    return Response(data, 200, headers, media_type)


def _id(request: Request) -> str:
    return str(request.path_params["conversation"])


def _turn_ids(request: Request) -> tuple[str, str]:
    return _id(request), request.path_params["turn"]


_CONVERSATION = "/api/conversations/{conversation}"
_TURN = _CONVERSATION + "/turns/{turn}"
_Position = Annotated[int, Meta(ge=0, lt=10**18)]
OPERATIONS = [
    Operation("GET", "/api/health", health, reply=Health),
    Operation("GET", "/api/accepts", get_accepts, reply=Accepts),
    Operation(
        "GET",
        "/api/conversations",
        list_conversations,
        reply=Listing,
        query={"q": str, "cursor": str},
    ),
    Operation(
        "GET", _CONVERSATION, get_conversation, reply=Conversation, query={"before": _Position}
    ),
    Operation("PATCH", _CONVERSATION, rename_conversation, body=Title, statuses=(204,)),
    Operation("DELETE", _CONVERSATION, delete_conversation, statuses=(204,)),
    Operation(
        "GET",
        _CONVERSATION + "/events",
        read_events,
        reply=EVENT_STREAM,
        headers={"Last-Event-ID": _Position},
    ),
    Operation(
        "GET",
        _CONVERSATION + "/export",
        export_conversation,
        reply=tuple(_EXPORTS.values()),
        query={"format": Format, "through": str},
    ),
    Operation(
        "GET",
        _CONVERSATION + "/files/{file}",
        get_file,
        reply=(*IMAGE_SIGNATURES, _BYTES),
        query={"name": str},
    ),
    Operation("PUT", _TURN, put_turn, body=Prompt, reply=Turn, statuses=(200, 201)),
    Operation("GET", _TURN, get_turn, reply=Turn),
    Operation("POST", _TURN + "/stop", stop_turn, reply=Turn),
    Operation("POST", _TURN + "/decisions", decide_call, body=Decision, reply=Turn),
]
