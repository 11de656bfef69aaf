"""A framework's agent behind Inkset, which stores everything, and behind bare FastAPI."""

import statistics
from collections.abc import Iterator

from bench import load, servers
from bench.report import Figure, print_table

STREAMS = 40  # the slowest of them falls behind at 100
ROUNDS = 3


def _cost(starting) -> float:
    with starting as server:
        return load.cpu_per_delta(server, "/discussion/flux", STREAMS, count=250, rate=50)


def measure() -> Iterator[Figure]:
    with servers.scripted_provider() as provider:
        for name in ("maf", "pydantic_ai", "langgraph"):
            pairs = [
                (_cost(servers.inkset_on(provider, name)), _cost(servers.named(provider, name)))
                for _ in range(ROUNDS)
            ]
            ours, theirs = map(statistics.median, zip(*pairs, strict=True))
            what = f"CPU a delta, {STREAMS} streams, {servers.TITLES[name]}"
            yield Figure(what, "µs", ours, "behind FastAPI", theirs, within=1.15)


if __name__ == "__main__":
    print_table(measure())
