"""What a delta costs the server. Inkset stores everything, and its peers store nothing."""

import os
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack

from bench import load, servers
from bench.report import Figure, print_table

FLUX = "/discussion/flux"
ROUNDS = 3
ROUTES = {
    "inkset": (FLUX, "/api", "/ag-ui", "/ai-sdk"),
    "fastapi_openai": (FLUX,),
    "maf": (FLUX,),
    "pydantic_ai": (FLUX, "/ag-ui", "/ai-sdk"),
    "ai_sdk": ("/ai-sdk",),
}
FIRST_DELTAS = {"warm": 20, "after a pause": 1}  # how many turns a server takes in a row
PYTHON_PEERS = ("fastapi_openai", "maf", "pydantic_ai")


def _sync_ms() -> float:
    """One sync to the disk that holds the store, after a pause, as a turn's acceptance is."""
    waits = []
    with tempfile.TemporaryFile(buffering=0) as file:
        for _ in range(60):
            time.sleep(0.01)
            file.write(bytes(32 * 1024))
            start = time.perf_counter()
            os.fsync(file.fileno())
            waits.append(time.perf_counter() - start)
    return statistics.median(waits) * 1000


def _one_round(server: servers.Server, routes: tuple[str, ...]) -> Iterator[tuple[str, float]]:
    yield "ready", server.seconds_to_ready
    for route in routes:
        yield route, load.cpu_per_delta(server, route, streams=100, count=250, rate=50)
        if route == routes[0]:
            yield "memory", server.resident_mib()
    yield "burst", load.cpu_per_delta(server, routes[0], streams=20, count=2000, rate=0)


def _medians() -> dict[str, dict[str, float]]:
    samples = defaultdict(lambda: defaultdict(list))
    with servers.scripted_provider() as provider:
        for _ in range(ROUNDS):
            for name, routes in ROUTES.items():
                with servers.named(provider, name) as server:
                    for what, value in _one_round(server, routes):
                        samples[name][what].append(value)
        names = ("inkset", *PYTHON_PEERS)
        with ExitStack() as stack:
            together = [stack.enter_context(servers.named(provider, name)) for name in names]
            for what, in_a_row in FIRST_DELTAS.items():
                waits = load.first_delta_ms(together, FLUX, in_a_row)
                for name, wait in zip(names, waits, strict=True):
                    samples[name][what].append(wait)
    return {
        name: {what: statistics.median(values) for what, values in found.items()}
        for name, found in samples.items()
    }


def measure() -> Iterator[Figure]:
    peers = _medians()
    ours = peers.pop("inkset")

    def paced(route: str, name: str, their_route: str, goal: float) -> Figure:
        what, theirs = f"CPU a delta, 100 streams, `{route}`", peers[name][their_route]
        return Figure(what, "µs", ours[route], servers.TITLES[name], theirs, better=goal)

    def against_best(what: str, unit: str, key: str, names, **goal: float) -> Figure:
        best = min(names, key=lambda name: peers[name][key])
        return Figure(what, unit, ours[key], servers.TITLES[best], peers[best][key], **goal)

    for route in (FLUX, "/api"):
        for name in peers:
            yield paced(route, name, ROUTES[name][0], 2.5 if name == "fastapi_openai" else 4)
    for route in ("/ag-ui", "/ai-sdk"):
        yield paced(route, "pydantic_ai", route, 5)
    yield against_best("CPU a delta, in a burst", "µs", "burst", peers, better=4)
    sync = _sync_ms()
    for what in FIRST_DELTAS:
        ours[what] -= sync
        first = f"First delta, {what}, less one sync of {sync:.2f} ms"
        yield against_best(first, "ms", what, PYTHON_PEERS, within=1)
    yield against_best("Memory, 100 streams", "MiB", "memory", PYTHON_PEERS, within=1)
    yield against_best("Time to ready", "s", "ready", PYTHON_PEERS, within=1)


if __name__ == "__main__":
    print_table(measure())
