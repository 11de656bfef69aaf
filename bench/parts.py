"""What one delta costs at the end of a 1 MB part, against the end of a 1 KB one.

A real app streams to the page in Chromium. The server's figure is all of its CPU, storage included.
"""

import asyncio
import json
import tempfile
import time
from collections.abc import Iterator
from typing import NamedTuple

from bench import shapes
from bench.report import Figure, print_table
from inkset import App, DataDelta, PartStarted, TextDelta, ToolArgumentsDelta, ToolCallStarted
from inkset.server.serving import in_background
from inkset.testing import Pause
from tests.support.browser import Reader, chromium

SMALL, LARGE = 1000, 1_000_000
DELTAS, DELTA_SIZE, SECONDS_APART = 200, 12, 0.02
SETTLING_SECONDS = 1.5  # for the page to lay out what came before


class Cost(NamedTuple):
    """For each delta."""

    server_microseconds: float
    browser_microseconds: float
    bytes: float


def _code(size: int) -> str:
    return shapes.answer("fence", size).removeprefix("```python\n")


def _records(size: int) -> str:
    lines = shapes.answer("list", size).splitlines()
    return json.dumps([{"number": number, "text": line} for number, line in enumerate(lines)])


# The event that opens each part, its kind of delta, and its text at a size.
PARTS = {
    "tool argument": (
        ToolCallStarted("part", "write_file"),
        ToolArgumentsDelta,
        lambda size: json.dumps({"path": "big.py", "text": _code(size)}),
    ),
    "artifact": (PartStarted("artifact", "part", {"language": "python"}), TextDelta, _code),
    "structured part": (PartStarted("data", "part"), DataDelta, _records),
}


def cost(browser, opening, delta, text: str, size: int) -> Cost:
    """Of the deltas that follow the first `size` characters."""
    ready, done = Pause(), Pause()

    async def agent(request):
        yield opening
        yield delta(text[:size], "part")
        ready.reached.set()
        await ready.released
        for piece in shapes.deltas(text[size:], DELTA_SIZE)[:DELTAS]:
            yield delta(piece, "part")
            await asyncio.sleep(SECONDS_APART)
        done.reached.set()
        await done.released

    with (
        tempfile.TemporaryDirectory() as folder,
        in_background(App(agent, store=f"{folder}/store.db")) as url,
        browser.new_context() as context,
    ):
        reader = Reader(context, url)
        reader.send("Go")
        ready.reached.wait()
        reader.page.reload()  # which shows all so far, with no pacing
        reader.sees("Generating")
        time.sleep(SETTLING_SECONDS)
        devtools, frames = context.new_cdp_session(reader.page), []
        devtools.send("Performance.enable")
        devtools.send("Network.enable")
        devtools.on("Network.webSocketFrameReceived", frames.append)

        def browser_seconds() -> float:
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

        in_browser, in_server = browser_seconds(), time.process_time()
        ready.release()
        done.reached.wait()
        in_server = time.process_time() - in_server
        in_browser = browser_seconds() - in_browser
        done.release()
    sent = sum(len(frame["response"]["payloadData"].encode()) for frame in frames)
    return Cost(1e6 * in_server / DELTAS, 1e6 * in_browser / DELTAS, sent / DELTAS)


def measure() -> Iterator[Figure]:
    measures = [("Server CPU", "µs"), ("Browser CPU", "µs"), ("Bytes before compression", "B")]
    with chromium() as browser:
        for name, (opening, delta, text_of) in PARTS.items():
            text = text_of(LARGE + 2 * DELTAS * DELTA_SIZE)
            small, large = (cost(browser, opening, delta, text, size) for size in (SMALL, LARGE))
            for (what, unit), ours, theirs in zip(measures, large, small, strict=True):
                label = f"{what} for a delta, 1 MB {name}"
                yield Figure(label, unit, ours, "At 1 KB", theirs, within=1.5)


if __name__ == "__main__":
    print_table(measure())
