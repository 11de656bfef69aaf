"""An OpenAI-compatible server that answers from a script, on a real loopback socket."""

import asyncio
import itertools
import json
import threading
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from ssl import SSLContext
from typing import Any, Self

from aiohttp import web

from inkset.testing.chunks import Chunks
from inkset.testing.script import (
    Answer,
    Cut,
    Failure,
    Pause,
    Raw,
    Reply,
    Reset,
    Signal,
    reply_of,
)
from inkset.testing.strict import fault_in

_ONLY_STREAMS = 'The scripted model only streams: send "stream": true.'


@dataclass
class Received:
    """A request for a completion."""

    body: dict[str, Any]
    headers: Mapping[str, str]
    path: str
    port: int  # the client's: two requests on one connection have the same
    fault: str | None = None  # why it was refused with 400
    closed: Signal = field(default_factory=Signal)  # the client left before the reply's end

    @property
    def messages(self) -> list[dict[str, Any]]:
        return list(self.body.get("messages", ()))

    @property
    def prompt(self) -> str:
        """The text of the newest user message."""
        content = next(m["content"] for m in reversed(self.messages) if m["role"] == "user")
        return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


Scripted = Answer | Callable[[Received], Answer]
_Ready = Reply | Failure | Callable[[Received], Answer]


class ScriptedModel:
    """Gives each request the next of `replies`, and then the last again. With none, it echoes.

    A reply is a step, a list of steps, a `Reply`, a `Failure`, or a function from the request to
    one of those. `pages` are JSON documents at other paths, such as `/props`. The server has a
    thread of its own, so sync tests, async tests and other processes can all use it.
    """

    def __init__(
        self,
        *replies: Scripted,
        context_window: int | None = None,
        pages: Mapping[str, Any] | None = None,
        strict: bool = True,
        port: int = 0,
        ssl: SSLContext | None = None,
    ) -> None:
        self.requests: list[Received] = []
        self.port = port
        listed = {"id": "scripted", "object": "model", "max_model_len": context_window}
        self.pages = {"/v1/models": {"object": "list", "data": [listed]}, **(pages or {})}
        self._replies: deque[_Ready] = deque()
        self._last: _Ready = lambda request: ["You said: ", request.prompt]
        self._strict = strict
        self._ssl = ssl
        self._numbers = itertools.count(1)
        self.add(*replies)

    @property
    def url(self) -> str:
        """The `base_url` to give a client."""
        return f"{'https' if self._ssl else 'http'}://127.0.0.1:{self.port}/v1"

    def add(self, *replies: Scripted) -> None:
        self._replies.extend(each if callable(each) else reply_of(each) for each in replies)

    def __enter__(self) -> Self:
        started: Future[int] = Future()
        self._stopped = Signal()
        self._thread = threading.Thread(target=asyncio.run, args=[self._run(started)], daemon=True)
        self._thread.start()
        self.port = started.result()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopped.set()
        self._thread.join()

    async def _run(self, started: Future[int]) -> None:
        server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await runner.setup()
        site = web.TCPSite(runner, "127.0.0.1", self.port, ssl_context=self._ssl, backlog=2048)
        try:
            await site.start()
        except (OSError, OverflowError) as error:
            started.set_exception(error)
        else:
            started.set_result(runner.addresses[0][1])
            await self._stopped.forever()
        transports = [each.transport for each in server.connections if each.transport]
        await runner.cleanup()
        for transport in transports:
            transport.abort()  # TLS would wait for the client's goodbye

    async def _handle(self, http: web.BaseRequest) -> web.StreamResponse:
        if http.path in self.pages:
            return web.json_response(self.pages[http.path])
        if not http.path.endswith("/chat/completions"):
            return _refusal(Failure(404, f"There is nothing at {http.path}."))
        port = http.get_extra_info("peername")[1]
        request = Received(json.loads(await http.content.read()), http.headers, http.path_qs, port)
        if not request.body.get("stream"):
            request.fault = _ONLY_STREAMS
        elif self._strict:
            request.fault = fault_in(request.messages)
        self.requests.append(request)
        reply = Failure(400, request.fault) if request.fault else self._next_reply(request)
        if isinstance(reply, Failure):
            return _refusal(reply)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        with suppress(ConnectionError):
            try:
                await response.prepare(http)
                await self._stream(reply, request, http, response)
            except (asyncio.CancelledError, ConnectionError):
                request.closed.set()
                raise
        return response

    def _next_reply(self, request: Received) -> Reply | Failure:
        if self._replies:
            self._last = self._replies.popleft()
        return reply_of(self._last(request)) if callable(self._last) else self._last

    async def _stream(
        self, reply: Reply, request: Received, http: web.BaseRequest, response: web.StreamResponse
    ) -> None:
        chunks = Chunks(request.body.get("model"), self._numbers)
        if not isinstance(reply, Raw):
            await response.write(chunks.start())
        now = asyncio.get_running_loop().time
        start = now()
        for number, step in enumerate(reply.steps):
            await asyncio.sleep(start + number / reply.rate - now() if reply.rate else 0)
            match step:
                case Cut():
                    return
                case Reset():
                    if http.transport:
                        http.transport.abort()
                    return
                case Pause():
                    step.reached.set()
                    await step.released.forever()
                    start = now() - (number / reply.rate if reply.rate else 0)
                case _:
                    for chunk in chunks.of(step):
                        await response.write(chunk)
        usage = reply.usage or (len(json.dumps(request.messages)) // 4, len(reply.steps))
        await response.write_eof(chunks.end(reply.finish, *usage))


def _refusal(failure: Failure) -> web.Response:
    body = failure.message
    if isinstance(body, str):
        body = json.dumps({"error": {"message": body, "code": failure.status}}).encode()
    headers = {"Content-Type": "application/json", **failure.headers}
    return web.Response(status=failure.status, body=body, headers=headers)
