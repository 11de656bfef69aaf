"""How many streams one process holds at 50 deltas a second, with 99% of them under 100 ms late."""

from collections.abc import Iterator

from bench import load, servers
from bench.report import Figure, print_table

STEP = 1.15


def _holds(server: servers.Server, route: str, streams: int) -> bool:
    load.settle(server)
    return load.delay_p99_ms(server, route, streams, rate=50, seconds=6) < 100


def _most_streams(provider: servers.Server, name: str, route: str, streams: int) -> int:
    """Down to a number that it holds, then up until it fails the same number twice."""
    with servers.named(provider, name) as server:
        load.together(server, route, "20 100", streams=20, spread=0.2)
        while not _holds(server, route, streams):
            streams //= 2
        while any(_holds(server, route, round(streams * STEP)) for _ in range(2)):
            streams = round(streams * STEP)
    return streams


def measure() -> Iterator[Figure]:
    flux = "/discussion/flux"
    with servers.scripted_provider() as provider:
        peers = {
            name: _most_streams(provider, name, route, start)
            for name, route, start in (
                ("fastapi_openai", flux, 160),
                ("maf", flux, 80),
                ("pydantic_ai", flux, 60),
                ("ai_sdk", "/ai-sdk", 80),
            )
        }
        ours = _most_streams(provider, "inkset", flux, 2 * max(peers.values()))
    for name, theirs in peers.items():
        yield Figure("Streams held", "streams", ours, servers.TITLES[name], theirs, at_least=2)


if __name__ == "__main__":
    print_table(measure())
