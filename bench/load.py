"""Clients for each wire format, and the loads that they make. Every answer is checked."""

import asyncio
import json
import re
import statistics
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing
from typing import NamedTuple

import aiohttp
import uvloop

from bench.provider import text_of
from bench.servers import Server
from inkset import new_id

# For each route, the type of the frames that hold text, and their field for it.
_TEXT = {
    "/discussion/flux": ("text", "text"),
    "/api": ("text_delta", "text"),
    "/ag-ui": ("TEXT_MESSAGE_CONTENT", "delta"),
    "/ai-sdk": ("text-delta", "delta"),
}


class Arrival(NamedTuple):
    time: float
    data: bytes


def _body(route: str, conversation: str, prompt: str) -> dict:
    message = {"id": new_id(), "role": "user"}
    if route == "/ag-ui":
        empty = {"state": {}, "tools": [], "context": [], "forwardedProps": {}}
        messages = [{**message, "content": prompt}]
        return {"threadId": conversation, "runId": new_id(), "messages": messages, **empty}
    if route == "/ai-sdk":
        messages = [{**message, "parts": [{"type": "text", "text": prompt}]}]
        return {"id": conversation, "trigger": "submit-message", "messages": messages}
    return {"sessionId": conversation, "message": prompt}


async def _pieces(http, route: str, conversation: str, prompt: str) -> AsyncIterator[bytes]:
    if route != "/api":
        async with http.post(route, json=_body(route, conversation, prompt)) as response:
            async for piece in response.content.iter_any():
                yield piece
        return
    path = f"/api/conversations/{conversation}"
    async with http.get(f"{path}/events") as response:
        async with http.put(f"{path}/turns/{new_id()}", json={"text": prompt}) as sent:
            await sent.read()
        async for piece in response.content.iter_any():
            yield piece
            if b'"turn_ended"' in piece:
                return


async def turn(http, route: str, prompt: str, conversation: str | None = None) -> list[Arrival]:
    async with aclosing(_pieces(http, route, conversation or new_id(), prompt)) as pieces:
        return [Arrival(time.monotonic(), piece) async for piece in pieces]


def texts(route: str, arrivals: list[Arrival]) -> list[tuple[float, str]]:
    """Each piece of text, and when it arrived."""
    kind, field = _TEXT[route]
    found, rest = [], b""
    for when, data in arrivals:
        *lines, rest = (rest + data).split(b"\n")
        frames = (json.loads(line[line.index(b"{") :]) for line in lines if b"{" in line)
        found += ((when, frame[field]) for frame in frames if frame["type"] == kind)
    return found


def check(route: str, arrivals: list[Arrival], count: int) -> None:
    if "".join(text for _, text in texts(route, arrivals)) != text_of(count):
        raise AssertionError(
            f"{route} changed the text: {b''.join(a.data for a in arrivals)[-300:]}"
        )


def session(server: Server) -> aiohttp.ClientSession:
    connector = aiohttp.TCPConnector(limit=0)
    return aiohttp.ClientSession(server.url, connector=connector, raise_for_status=True)


def together(server: Server, route: str, prompt: str, streams: int, spread: float = 1.0):
    """The arrivals of many turns, whose starts are spread evenly."""

    async def later(http, delay):
        await asyncio.sleep(delay)
        return await turn(http, route, prompt)

    async def run():
        async with session(server) as http:
            return await asyncio.gather(
                *(later(http, spread * n / streams) for n in range(streams))
            )

    return uvloop.run(run())


def cpu_per_delta(
    server: Server, route: str, streams: int, count: int, rate: int, spread: float = 1.0
) -> float:
    """Microseconds, with the folding and indexing that follow a turn."""
    together(server, route, "20 100", streams=20, spread=0.2)
    time.sleep(0.3)
    before = server.cpu_seconds()
    turns = together(server, route, f"{count} {rate}", streams, spread)
    settle(server)
    used = server.cpu_seconds() - before
    for arrivals in turns:
        check(route, arrivals, count)
    return used / (streams * count) * 1e6


def settle(server: Server) -> None:
    """A search makes Inkset finish the work that it would do a little later. Peers answer 404."""

    async def search():
        async with session(server) as http:
            await http.get("/api/conversations?q=nothing", raise_for_status=False)

    uvloop.run(search())


def first_delta_ms(servers: list[Server], route: str, in_a_row: int) -> list[float]:
    """The median time from a prompt to its first text. They take turns, to share any noise."""
    turns = 400

    async def wait_for_text(http) -> float:
        start = time.monotonic()
        return texts(route, await turn(http, route, "1 100"))[0][0] - start

    async def run():
        waits = [[] for _ in servers]
        async with AsyncExitStack() as stack:
            sessions = [await stack.enter_async_context(session(server)) for server in servers]
            for _ in range(turns // in_a_row):
                for http, own in zip(sessions, waits, strict=True):
                    own += [await wait_for_text(http) for _ in range(in_a_row)]
        return waits

    return [statistics.median(own[turns // 5 :]) * 1000 for own in uvloop.run(run())]


def delay_p99_ms(server: Server, route: str, streams: int, rate: int, seconds: int) -> float:
    """From the provider's sending of a delta to its arrival, while all the streams are open.

    Clients join over one answer's time, and each asks again when its answer ends. So for the next
    `seconds` there are `streams` of them, with turns starting and ending throughout.
    """
    count = rate * seconds
    prompt = f"{count} {rate} clock"

    async def twice(http, delay):
        await asyncio.sleep(delay)
        return await turn(http, route, prompt) + await turn(http, route, prompt)

    async def run():
        async with session(server) as http:
            return await asyncio.gather(
                *(twice(http, seconds * n / streams) for n in range(streams))
            )

    full = time.monotonic() + seconds
    sent_and_arrived = [
        (float(sent), when)
        for arrivals in uvloop.run(run())
        for when, text in texts(route, arrivals)
        for sent in re.findall(r"@([\d.]+)@", text)
    ]
    assert len(sent_and_arrived) == 2 * streams * count
    delays = [when - sent for sent, when in sent_and_arrived if full <= sent < full + seconds]
    return statistics.quantiles(delays, n=100)[-1] * 1000
