"""How many streams one process holds at 50 deltas a second, with 99% of them under 100 ms late.

Each client asks again when its answer ends, so turns start, end and are indexed throughout.
"""

from collections.abc import Iterator

from bench import load, servers
from bench.report import Figure, print_table

FLUX = "/discussion/flux"
STEP = 1.15


def _holds(server: servers.Server, streams: int) -> bool:
    load.settle(server)
    return load.delay_p99_ms(server, FLUX, streams, rate=50, seconds=6) < 100


def _most_streams(provider: servers.Server, name: str, streams: int) -> int:
    """Down to a number that it holds, then up until it fails the same number twice."""
    with servers.named(provider, name) as server:
        load.together(server, FLUX, "20 100", streams=20, spread=0.2)
        while not _holds(server, streams):
            streams = round(streams / STEP**2)
        while any(_holds(server, round(streams * STEP)) for _ in range(2)):
            streams = round(streams * STEP)
    return streams


def measure() -> Iterator[Figure]:
    best = "fastapi_openai"  # the other peers use twice its CPU or more
    with servers.scripted_provider() as provider:
        theirs = _most_streams(provider, best, 200)
        ours = _most_streams(provider, "inkset", theirs)
    yield Figure("Streams held", "streams", ours, servers.TITLES[best], theirs, at_least=2)


if __name__ == "__main__":
    print_table(measure())
