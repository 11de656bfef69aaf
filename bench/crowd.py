"""1,000 streams of 10 deltas a second beside 5,000 idle readers, in one process, on each store."""

import asyncio
import json
import resource
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from socket import create_connection

from bench import load, servers
from bench.report import Figure, print_table
from inkset import Client, new_id
from tests.support.postgres import PostgresServer

FLUX = "/discussion/flux"
STREAMS, READERS = 1000, 5000
POOL_SECONDS = 125  # a connection to the provider is kept for a minute, and swept once a minute


@contextmanager
def _idle_readers(server: servers.Server) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(READERS):
            reader = stack.enter_context(create_connection(("127.0.0.1", server.port)))
            path = f"/api/conversations/{new_id()}/events"
            reader.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            assert reader.recv(4096).startswith(b"HTTP/1.1 200")
        yield


def _census(server: servers.Server) -> dict[str, float]:
    async def ask():
        async with Client(server.url) as client:
            return json.loads((await client.ask("census")).answer.text)

    return asyncio.run(ask())


def _crowded(provider: servers.Server, store: str, *options: str) -> Iterator[Figure]:
    with servers.inkset_on(provider, "counted", *options) as server:
        load.together(server, FLUX, "20 100", streams=20, spread=0.2)
        load.settle(server)
        before, empty = _census(server), server.resident_mib()
        peaks = []
        for _ in range(2):
            with _idle_readers(server):
                reading = server.resident_mib()
                cost = load.cpu_per_delta(server, FLUX, STREAMS, count=150, rate=10, spread=5)
                peaks.append(server.resident_mib())
                delay = load.delay_p99_ms(server, FLUX, STREAMS, rate=10, seconds=15)
            if len(peaks) == 1:
                yield Figure(f"{store}: memory with the readers", "MiB", reading, "empty", empty)
                yield Figure(f"{store}: with the streams too", "MiB", peaks[0], "empty", empty)
        yield Figure(f"{store}: the same a second time", "MiB", peaks[1], "first", peaks[0])
        alone = load.delay_p99_ms(server, FLUX, streams=10, rate=10, seconds=5)
        yield Figure(f"{store}: added delay, 99th percentile", "ms", delay, "10 streams", alone)
        yield Figure(f"{store}: CPU a delta", "µs", cost, "a whole core", 1e6 / (STREAMS * 10))
        patience = time.monotonic() + POOL_SECONDS
        while server.process.num_fds() > before["descriptors"] and time.monotonic() < patience:
            time.sleep(1)
        for what, count in _census(server).items():
            yield Figure(
                f"{store}: {what} afterwards", "", count, "before", before[what], within=1.1
            )


def _cost(provider: servers.Server, *options: str) -> float:
    with servers.inkset(provider, *options) as server:
        return load.cpu_per_delta(server, FLUX, streams=100, count=250, rate=50)


def measure() -> Iterator[Figure]:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 20_000), most))
    with servers.scripted_provider() as provider, PostgresServer() as postgres:
        pairs = [
            (_cost(provider, "--store", postgres.new_database()), _cost(provider)) for _ in range(3)
        ]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        what = "PostgreSQL: CPU a delta, 100 streams of 50"
        yield Figure(what, "µs", ours, "SQLite", theirs, within=1.5)
        yield from _crowded(provider, "SQLite")
        yield from _crowded(provider, "PostgreSQL", "--store", postgres.new_database())


if __name__ == "__main__":
    print_table(measure())
