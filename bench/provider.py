"""A scripted provider that costs next to nothing, so that the server under test has the machine.

A prompt is `COUNT RATE`: that many deltas, at that many a second, or at 0 all at once. With
`COUNT RATE clock`, each delta is the time at which it was sent.
"""

import asyncio
import json
import sys
import time
from functools import cache

import httptools
import uvloop

from bench.shapes import answer

_HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
_NOT_FOUND = b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n"
_CHUNK = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
DELTA_LENGTH = 4


@cache
def text_of(count: int) -> str:
    return answer("mixed", count * DELTA_LENGTH + 200)[: count * DELTA_LENGTH]


def _framed(data: bytes) -> bytes:
    return b"%x\r\ndata: %b\n\n\r\n" % (len(data) + 8, data)


def _chunk(delta: dict, finish: str | None = None) -> bytes:
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    return _framed(json.dumps({**_CHUNK, "choices": choices}).encode())


@cache
def _deltas(count: int) -> list[bytes]:
    text = text_of(count)
    starts = range(0, len(text), DELTA_LENGTH)
    return [_chunk({"content": text[at : at + DELTA_LENGTH]}) for at in starts]


_START = _HEAD + _chunk({"role": "assistant", "content": ""})
_USAGE = {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20}
_END = (
    _chunk({}, "stop")
    + _framed(json.dumps({**_CHUNK, "choices": [], "usage": _USAGE}).encode())
    + _framed(b"[DONE]")
    + b"0\r\n\r\n"
)
_CLOCK = _chunk({"content": "@0000000000.0000@"})


class _Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.body = transport, b""
        self.parser = httptools.HttpRequestParser(self)

    def data_received(self, data):
        self.parser.feed_data(data)

    def on_body(self, body):
        self.body += body

    def on_message_complete(self):
        body, self.body = self.body, b""
        if b'"messages"' not in body:
            return self.transport.write(_NOT_FOUND)
        prompt = json.loads(body)["messages"][-1]["content"]
        count, rate, *clock = (prompt if isinstance(prompt, str) else prompt[0]["text"]).split()
        self.deltas, self.rate, self.clock = _deltas(int(count)), float(rate), "clock" in clock
        self.transport.write(_START)
        if not self.rate:
            return self.transport.write(b"".join(self.deltas) + _END)
        self.start = time.monotonic()
        return self.send(0)

    def send(self, number):
        if self.transport.is_closing():
            return
        if number == len(self.deltas):
            self.transport.write(_END)
            return
        now = time.monotonic()
        stamp = b"%015.4f" % now
        self.transport.write(
            _CLOCK.replace(b"0000000000.0000", stamp) if self.clock else self.deltas[number]
        )
        wait = self.start + (number + 1) / self.rate - now
        asyncio.get_running_loop().call_later(wait, self.send, number + 1)


async def _serve(port: int) -> None:
    loop = asyncio.get_running_loop()
    server = await loop.create_server(_Connection, "127.0.0.1", port, backlog=4096)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(_serve(int(sys.argv[1])))
