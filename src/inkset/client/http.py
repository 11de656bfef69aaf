"""A backend over HTTP."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from io import BytesIO
from typing import Any, Self, TypeVar
from urllib.parse import quote

import aiohttp
import msgspec
from yarl import URL

from inkset.client.retrying import Backoff, may_pass
from inkset.conversation.addresses import DEFAULT_URL, needs_no_proxy
from inkset.conversation.backend import Accepts, Backend, Batch, Decision, Prompt, Title
from inkset.conversation.errors import InksetError
from inkset.conversation.events import Event
from inkset.conversation.following import TurnFollower
from inkset.conversation.reducer import Change
from inkset.conversation.turns import Conversation, Listing, Turn, checked_id, new_id
from inkset.conversation.wire import HEARTBEAT_SECONDS, BatchDecoder, ErrorReply

T = TypeVar("T")
_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=10, sock_read=3 * HEARTBEAT_SECONDS)


class Client(Backend):
    """Repeats a command that may not have arrived for up to `patience` seconds: that is safe."""

    def __init__(
        self, url: str = DEFAULT_URL, *, token: str | None = None, patience: float = 15
    ) -> None:
        if not _is_backend_url(url):
            raise InksetError("bad_request", f"A backend's URL is like {DEFAULT_URL}, not {url!r}.")
        if token and not token.strip().isprintable():
            raise InksetError("bad_request", "A token is one line, with no control characters.")
        self.url = url.rstrip("/")
        self.patience = patience
        self._headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        self._http: aiohttp.ClientSession | None = None

    async def __aenter__(self) -> Self:
        self._http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            headers=self._headers,
            timeout=_TIMEOUT,
            trust_env=not needs_no_proxy(URL(self.url).host or ""),
        )
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._session().close()
        self._http = None

    async def ask(self, prompt: str | Prompt, conversation: str | None = None) -> Turn:
        """One turn, once it has ended."""
        follower = await self._sent(prompt, conversation)
        async for _ in self.follow(follower):
            pass
        return follower.turn

    async def stream(
        self, prompt: str | Prompt, conversation: str | None = None
    ) -> AsyncGenerator[Event, None]:
        """One turn's events, up to its `TurnEnded`."""
        async with aclosing(self.follow(await self._sent(prompt, conversation))) as batches:
            async for changes in batches:
                for change in changes:
                    yield change.event

    async def follow(self, follower: TurnFollower) -> AsyncGenerator[list[Change], None]:
        """Read a turn across lost connections. An end that is never read is `unconfirmed`."""
        backoff = Backoff(self.patience)
        while not follower.turn.ended:
            try:
                async with aclosing(follower.changes()) as batches:
                    async for changes in batches:
                        backoff.reset()
                        yield changes
            except InksetError as error:
                if not (may_pass(error) and await backoff.wait()):
                    message = f"Completion unconfirmed. {error.message}"
                    raise InksetError("unconfirmed", message) from error

    async def health(self) -> None:
        """Raises at once if no backend is ready."""
        try:
            await self._once("GET", "health")
        except InksetError as error:
            if error.code != "not_found":
                raise
            raise self._not_a_backend() from error

    async def send(self, conversation: str, turn: str, prompt: Prompt) -> Turn:
        return await self._call(Turn, "PUT", _path(conversation, turn), prompt)

    async def stop(self, conversation: str, turn: str) -> Turn:
        return await self._call(Turn, "POST", _path(conversation, turn) + "/stop")

    async def decide(self, conversation: str, turn: str, call: str, approved: bool) -> Turn:
        path = _path(conversation, turn) + "/decisions"
        return await self._call(Turn, "POST", path, Decision(call, approved))

    async def turn(self, conversation: str, turn: str) -> Turn:
        return await self._call(Turn, "GET", _path(conversation, turn))

    async def snapshot(self, conversation: str, before: int | None = None) -> Conversation:
        return await self._call(Conversation, "GET", _path(conversation), before=before)

    async def conversations(self, query: str = "", cursor: str | None = None) -> Listing:
        return await self._call(Listing, "GET", "conversations", q=query or None, cursor=cursor)

    async def rename(self, conversation: str, title: str) -> None:
        await self._retried("PATCH", _path(conversation), Title(title))

    async def delete(self, conversation: str) -> None:
        await self._once("DELETE", _path(conversation))

    async def file(self, conversation: str, file: str) -> bytes:
        return await self._retried("GET", f"{_path(conversation)}/files/{quote(file, safe='')}")

    async def accepts(self) -> Accepts:
        return await self._call(Accepts, "GET", "accepts")

    async def read(
        self, conversation: str, position: int | None = None
    ) -> AsyncGenerator[Batch, None]:
        headers = {} if position is None else {"Last-Event-ID": str(position)}
        decoder = BatchDecoder()
        async with self._request("GET", _path(conversation) + "/events", headers=headers) as reply:
            first = position is not None
            async for chunk in reply.content.iter_any():
                batches = decoder.feed(chunk)
                if first and not batches and position is not None:
                    batches = [Batch(position)]
                first = False
                for batch in batches:
                    yield batch
        raise decoder.unavailable or InksetError("unreachable", f"{self.url} closed the stream.")

    async def _sent(self, prompt: str | Prompt, conversation: str | None) -> TurnFollower:
        if isinstance(prompt, str):
            prompt = Prompt(prompt, attended=False)
        conversation = conversation or new_id()
        return TurnFollower(self, conversation, await self.send(conversation, new_id(), prompt))

    async def _call(
        self, reply: type[T], method: str, path: str, body: Any = None, **query: Any
    ) -> T:
        try:
            return msgspec.json.decode(await self._retried(method, path, body, **query), type=reply)
        except msgspec.DecodeError as error:
            raise self._not_a_backend() from error

    async def _retried(self, method: str, path: str, body: Any = None, **query: Any) -> bytes:
        backoff = Backoff(self.patience)
        while True:
            try:
                return await self._once(method, path, body, **query)
            except InksetError as error:
                if not (may_pass(error) and await backoff.wait()):
                    raise

    async def _once(self, method: str, path: str, body: Any = None, **query: Any) -> bytes:
        options: dict[str, Any] = {"params": {k: v for k, v in query.items() if v is not None}}
        if body is not None:
            try:
                data = msgspec.json.encode(body)
            except UnicodeEncodeError:
                raise InksetError("bad_request", "The text is not valid Unicode.") from None
            options["data"] = aiohttp.BytesIOPayload(
                BytesIO(data), content_type="application/json", disposition=None
            )
        async with self._request(method, path, **options) as reply:
            return await reply.read()

    @asynccontextmanager
    async def _request(
        self, method: str, path: str, **options: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        try:
            async with self._session().request(
                method, f"{self.url}/api/{path}", **options
            ) as reply:
                if not reply.ok:
                    raise self._refusal(reply.status, await reply.read())
                yield reply
        except aiohttp.ClientSSLError as error:
            raise InksetError("bad_reply", f"TLS with {self.url} failed: {error}") from error
        except aiohttp.ClientConnectorError as error:
            message = f"Nothing answers at {self.url}. Start it with `inkset serve`, or pass --url."
            raise InksetError("unreachable", message) from error
        except (aiohttp.ClientError, TimeoutError) as error:
            raise InksetError("unreachable", f"The connection to {self.url} was lost.") from error

    def _refusal(self, status: int, body: bytes) -> InksetError:
        try:
            error = msgspec.json.decode(body, type=ErrorReply).error
        except msgspec.DecodeError:
            code = "unreachable" if status in (502, 503, 504) else "bad_reply"
            return InksetError(code, f"{self.url} answered with status {status}.")
        if error.code == "unidentified" and self._headers:
            message = f"{self.url} refused the token: it is wrong or revoked. Check INKSET_TOKEN."
            return InksetError(error.code, message)
        return InksetError(error.code, error.message)

    def _not_a_backend(self) -> InksetError:
        return InksetError("bad_reply", f"{self.url} is not an Inkset backend.")

    def _session(self) -> aiohttp.ClientSession:
        if self._http is None:
            raise RuntimeError("Use a Client inside `async with Client() as client:`.")
        return self._http


def _is_backend_url(text: str) -> bool:
    try:
        url = URL(text)
        return url.scheme in ("http", "https") and bool(url.host) and not set(text) & set("?#")
    except ValueError:
        return False


def _path(conversation: str, turn: str | None = None) -> str:
    path = f"conversations/{checked_id(conversation)}"
    return path if turn is None else f"{path}/turns/{checked_id(turn, 'turn')}"
