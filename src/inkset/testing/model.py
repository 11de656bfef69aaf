"""An OpenAI-compatible server that answers from a script, on a real loopback socket."""

import asyncio
import itertools
import json
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from ssl import SSLContext
from typing import Any, Self

from aiohttp import web

from inkset.testing.script import (
    Answer,
    Call,
    Cut,
    Failure,
    Pause,
    Raw,
    Reasoning,
    Reply,
    Reset,
    Signal,
    Step,
)
from inkset.testing.strict import fault_in

__all__ = ["Call", "Cut", "Failure", "Pause", "Raw", "Reasoning", "Reply", "Reset", "ScriptedModel"]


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
        self._replies = deque(replies)
        self._last: Scripted = lambda request: ["You said: ", request.prompt]
        self._strict = strict
        self._ssl = ssl
        self._numbers = itertools.count(1)

    @property
    def url(self) -> str:
        """The `base_url` to give a client."""
        return f"{'https' if self._ssl else 'http'}://127.0.0.1:{self.port}/v1"

    def add(self, *replies: Scripted) -> None:
        self._replies.extend(replies)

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
        except OSError as error:
            started.set_exception(error)
        else:
            started.set_result(runner.addresses[0][1])
            await self._stopped.forever()
        await runner.cleanup()

    async def _handle(self, http: web.BaseRequest) -> web.StreamResponse:
        if http.path in self.pages:
            return web.json_response(self.pages[http.path])
        if not http.path.endswith("/chat/completions"):
            return _refusal(Failure(404, f"There is nothing at {http.path}."))
        port = http.get_extra_info("peername")[1]
        request = Received(json.loads(await http.content.read()), http.headers, http.path_qs, port)
        request.fault = fault_in(request.messages) if self._strict else None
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
        answer = self._last(request) if callable(self._last) else self._last
        if isinstance(answer, Reply | Failure):
            return answer
        if isinstance(answer, Sequence) and not isinstance(answer, str | bytes):
            return Reply(*answer)
        return Reply(answer)

    async def _stream(
        self, reply: Reply, request: Received, http: web.BaseRequest, response: web.StreamResponse
    ) -> None:
        head = {
            "id": f"chatcmpl-{next(self._numbers)}",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": request.body.get("model"),
        }

        def chunk(delta: dict[str, Any], finish: str | None = None) -> bytes:
            return _event(head, choices=[{"index": 0, "delta": delta, "finish_reason": finish}])

        if not isinstance(reply, Raw):
            await response.write(chunk({"role": "assistant", "content": ""}))
        now, indexes = asyncio.get_running_loop().time, itertools.count()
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
                case bytes():
                    await response.write(step)
                case _:
                    for delta in self._deltas(step, indexes):
                        await response.write(chunk(delta))
        read, written = reply.usage or (len(json.dumps(request.messages)) // 4, len(reply.steps))
        usage = {"prompt_tokens": read, "completion_tokens": written}
        report = _event(head, choices=[], usage={**usage, "total_tokens": read + written})
        await response.write_eof(chunk({}, reply.finish) + report + b"data: [DONE]\n\n")

    def _deltas(self, step: Step, indexes: Iterator[int]) -> Iterator[dict[str, Any]]:
        match step:
            case str():
                yield {"content": step}
            case Reasoning(text):
                yield {"reasoning_content": text}
            case Call(name, arguments, id):
                index, id = next(indexes), f"call_{next(self._numbers)}" if id is None else id
                text = arguments if isinstance(arguments, str) else json.dumps(arguments)
                first = {"id": id, "type": "function", "function": {"name": name, "arguments": ""}}
                yield {"tool_calls": [{"index": index, **first}]}
                for piece in (text[: len(text) // 2], text[len(text) // 2 :]):
                    yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
            case dict():
                yield step


def _event(head: dict[str, Any], **fields: Any) -> bytes:
    return b"data: %s\n\n" % json.dumps(head | fields, separators=(",", ":")).encode()


def _refusal(failure: Failure) -> web.Response:
    body = failure.message
    if isinstance(body, str):
        body = json.dumps({"error": {"message": body, "code": failure.status}}).encode()
    headers = {"Content-Type": "application/json", **failure.headers}
    return web.Response(status=failure.status, body=body, headers=headers)
