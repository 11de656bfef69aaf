"""What drawing costs the server, as an answer grows and when it is hostile.

An update is 12 more characters through the reducer and the Markdown stream, to an encoded patch.
"""

import asyncio
import time
from collections.abc import Iterator
from itertools import pairwise
from statistics import mean

import uvloop

from bench import hostile, load, servers, sockets
from bench.drawing import Drawing, updates_at
from bench.report import Figure, print_table
from bench.shapes import SHAPES, deltas
from inkset import new_id

SMALL, LARGE, HUGE = 1000, 100_000, 1_000_000
UPDATES, SEEDS, ROUNDS = 100, 8, 3


async def update_microseconds(shape: str, size: int, seed: int) -> float:
    start, pieces = updates_at(shape, size, UPDATES, seed)
    drawing = Drawing()
    await drawing.update(start)
    began = time.process_time()
    for piece in pieces:
        await drawing.update(piece)
    return (time.process_time() - began) / UPDATES * 1e6


def updates() -> Iterator[Figure]:
    def cost(shape: str, size: int, seed: int) -> float:
        return min(uvloop.run(update_microseconds(shape, size, seed)) for _ in range(ROUNDS))

    for shape in SHAPES:
        costs = [(cost(shape, SMALL, seed), cost(shape, LARGE, seed)) for seed in range(SEEDS)]
        small, large = map(mean, zip(*costs, strict=True))
        name = f"Python CPU for an update at 100 KB, {shape}"
        yield Figure(name, "µs", large, "At 1 KB", small, within=1.5)


async def hostile_milliseconds(kind: str, size: int) -> float:
    """For each 100 KB."""
    pieces, drawing = deltas(hostile.text_of(kind, size), hostile.PIECE), Drawing()
    began = time.process_time()
    for piece in pieces:
        await drawing.update(piece)
    await drawing.end()
    return (time.process_time() - began) * 1000 * LARGE / size


def hostile_costs() -> Iterator[Figure]:
    for kind in hostile.KINDS:
        large, huge = (uvloop.run(hostile_milliseconds(kind, size)) for size in (LARGE, HUGE))
        name = f"CPU for each 100 KB of a hostile 1 MB, {kind}"
        yield Figure(name, "ms", huge, "A hostile 100 KB", large, within=1.5)


async def longest_pause_ms(server: servers.Server, kind: str | None) -> float:
    """Between two deltas of a steady stream, while another conversation's page draws `kind`."""
    arrivals = []

    async def listen(response):
        async for _ in response.content.iter_any():
            arrivals.append(time.monotonic())

    async with load.session(server) as http:
        path, turn = f"/api/conversations/{new_id()}", new_id()
        async with http.get(f"{path}/events") as response:
            await http.put(f"{path}/turns/{turn}", json={"text": "tick"})
            listening = asyncio.create_task(listen(response))
            await (sockets.inkset_page(http, kind) if kind else asyncio.sleep(1))
            await asyncio.sleep(0.5)  # for the answer to be folded and indexed
            listening.cancel()
            arrivals.append(time.monotonic())
        await http.post(f"{path}/turns/{turn}/stop")
    return max(later - earlier for earlier, later in pairwise(arrivals)) * 1000


def pauses() -> Iterator[Figure]:
    with servers.inkset(None, "--app", "bench.hostile:app") as server:
        alone = uvloop.run(longest_pause_ms(server, None))  # the time between two commits
        for kind in ("mixed", *hostile.KINDS):
            name = f"Longest gap in another stream while a page draws 1 MB, {kind}"
            gap = uvloop.run(longest_pause_ms(server, kind))
            yield Figure(name, "ms", gap, "That stream alone", alone)


def measure() -> Iterator[Figure]:
    yield from updates()
    yield from hostile_costs()
    yield from pauses()


if __name__ == "__main__":
    print_table(measure())
