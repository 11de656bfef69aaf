"""Flat cost: a long answer, a long conversation, a large store. And the store's size."""

import asyncio
import random
import sqlite3
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import closing
from pathlib import Path

from bench import load, servers
from bench.provider import text_of
from bench.report import Figure, print_table
from bench.shapes import answer
from inkset import Client, Prompt, new_id
from inkset.conversation.following import TurnFollower
from inkset.store.copying import copy_store
from inkset.testing import connect
from tests.support.postgres import PostgresServer

TURNS_EACH = 10


async def _ask(backend, conversation: str, text: str) -> None:
    turn = await backend.send(conversation, new_id(), Prompt(text))
    async for _ in TurnFollower(backend, conversation, turn).changes():
        pass


async def _long_conversation(server: servers.Server) -> Figure:
    """The context window is full by turn 10, so both ends send the model as much."""

    async def converse(conversation: str, turns: int) -> list[float]:
        waits = []
        for _ in range(turns):
            start = time.perf_counter()
            await _ask(client, conversation, "100 0")
            waits.append(time.perf_counter() - start)
        await client.conversations("settle")
        return waits

    async with Client(server.url) as client:
        await converse(long := new_id(), 1980)
        early, late = [], []
        for _ in range(8):
            await converse(short := new_id(), 17)
            early += await converse(short, 5)
            late += await converse(long, 5)
    late_ms, early_ms = (statistics.median(waits) * 1000 for waits in (late, early))
    return Figure("Turn 2,000, sent to confirmed", "ms", late_ms, "turn 20", early_ms, within=1.2)


async def _long_answer() -> Figure:
    """Each delta has a commit of its own, and is followed through the reducer of a reader."""
    text = answer("mixed", 1_000_000)
    costs: dict[str, list[float]] = {"first": [], "last": []}

    async def agent(request) -> AsyncIterator[str]:
        for name, before in (("first", "Go"), ("last", text)):
            yield before
            await asyncio.sleep(0.5)
            start = time.process_time()
            for _ in range(20):
                yield "word"
                await asyncio.sleep(0.05)
            costs[name].append((time.process_time() - start) / 20 * 1e6)

    async with connect(agent) as backend:
        for _ in range(9):
            await _ask(backend, new_id(), "Go")
            await backend.conversations("settle")
    first, last = map(statistics.median, costs.values())
    return Figure("CPU for the last delta of 1 MB", "µs", last, "the first", first, within=1.2)


async def _writer(request) -> AsyncIterator[str]:
    chance = random.Random(request.turn)
    yield " ".join(f"w{int(chance.paretovariate(0.4))}" for _ in range(60))


async def _fill(store: str, turns: int) -> None:
    """A conversation in the middle has a rare word."""
    count = turns // TURNS_EACH
    left = iter(range(count))

    async def converse():
        for number in left:
            id = new_id()
            for _ in range(TURNS_EACH - 1):
                await _ask(backend, id, "Go on")
            await _ask(backend, id, "zanzibar" if number == count // 2 else "Go on")

    async with connect(_writer, store=store) as backend:
        await asyncio.gather(*(converse() for _ in range(100)))
        await backend.conversations("settle")


async def _lookups(name: str, large: str, small: str) -> list[Figure]:
    jobs = {
        "listing": lambda backend, id: backend.conversations(),
        "opening": lambda backend, id: backend.snapshot(id),
        "a search for a rare word": lambda backend, id: backend.conversations("zanzibar"),
    }
    figures, sides = [], []
    async with connect(_writer, store=large) as one, connect(_writer, store=small) as other:
        for backend in (one, other):
            [found] = (await backend.conversations("zanzibar")).conversations
            sides.append((backend, found.id))
        for job, call in jobs.items():
            waits = [[], []]
            for number in range(400):
                start = time.perf_counter()
                await call(*sides[number % 2])
                waits[number % 2].append(time.perf_counter() - start)
            many, few = (statistics.median(each) * 1000 for each in waits)
            what = f"{name}, 100,000 turns: {job}"
            figures.append(Figure(what, "ms", many, "1,000 turns", few, within=2))
    return figures


def _store_size(provider: servers.Server, deltas: int) -> Figure:
    turns = 500
    with servers.inkset(provider) as server:
        for _ in range(turns // 100):
            load.together(server, "/discussion/flux", f"{deltas} {deltas}", 100, spread=0.3)
        load.settle(server)
        with closing(sqlite3.connect(Path(server.folder, "store.db"))) as db:
            [(size,)] = db.execute("SELECT sum(pgsize) FROM dbstat WHERE name NOT LIKE 'search%'")
    text = len(text_of(deltas).encode())
    what, allowed = f"Stored for a turn of {text:,} bytes", 1.5 * text + 1024
    return Figure(what, "bytes", size / turns, "1.5x the text + 1 KB", allowed, within=1)


def measure() -> Iterator[Figure]:
    yield asyncio.run(_long_answer())
    with servers.scripted_provider() as provider:
        with servers.inkset(provider, "--context-window", "2048") as server:
            yield asyncio.run(_long_conversation(server))
        for deltas in (25, 400, 4000):
            yield _store_size(provider, deltas)
    with tempfile.TemporaryDirectory() as folder, PostgresServer() as postgres:
        files = [f"{folder}/large", f"{folder}/small"]
        databases = [postgres.new_database() for _ in files]
        for file, database, turns in zip(files, databases, (100_000, 1000), strict=True):
            asyncio.run(_fill(file, turns))
            copy_store(file, database)
        yield from asyncio.run(_lookups("SQLite", *files))
        yield from asyncio.run(_lookups("PostgreSQL", *databases))


if __name__ == "__main__":
    print_table(measure())
