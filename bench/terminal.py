"""The terminal: the CPU of one update beside Rich and Textual, and `inkset ask`'s first text.

An update is 12 more characters, drawn at once on a screen of 100 by 40. Ours runs the reducer,
the views and the screen, and writes to a pseudo-terminal. The peers write nowhere.
"""

import json
import os
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from typing import TextIO

from bench.environments import ROOT, python_with
from bench.report import Figure, print_table
from bench.shapes import SHAPES, answer, deltas
from inkset import App, Message, Reducer, TextDelta, TurnAccepted, TurnStarted, new_id
from inkset.server.serving import in_background
from inkset.terminal.answer import AnswerView
from inkset.terminal.screen import Screen

COLUMNS, ROWS = 100, 40
GOALS = {10_000: 10, 100_000: 100}
UPDATES = 200
PEER_SECONDS = 1.0  # of CPU for each answer, after which a peer is spared the other updates
PEERS = {"Rich's Live + Markdown": "rich", "Textual's Markdown": "textual"}
STARTS = 15


def measure() -> Iterator[Figure]:
    yield from first_text()
    yield from updates()


def updates() -> Iterator[Figure]:
    python = python_with("terminal", "rich>=15", "textual>=8")
    our_update("mixed", 1000)  # loads the lexer, as the peers' first drawing does
    for size, goal in GOALS.items():
        name = f"Terminal update at {size // 1000} KB"
        ours = {shape: our_update(shape, size) for shape in SHAPES}
        for peer, script in PEERS.items():
            theirs = {shape: peer_update(python, script, shape, size) for shape in SHAPES}
            for shape in SHAPES:
                yield Figure(f"{name}, {shape}", "ms", ours[shape], peer, theirs[shape])
            mine, other = (geometric_mean(costs.values()) for costs in (ours, theirs))
            yield Figure(f"{name}, geometric mean", "ms", mine, peer, other, better=goal)


def our_update(shape: str, size: int) -> float:
    start, pieces = _split(shape, size)
    reducer, view, id = Reducer(), AnswerView(""), new_id()
    reducer.apply(TurnAccepted(id, Message()))
    reducer.apply(TurnStarted(id))
    with _terminal() as out:
        screen = Screen(out)

        def update(text: str) -> None:
            reducer.apply(TextDelta(text))
            screen.paint(*view.draw(reducer.turn, screen.width))

        update(start)
        began = time.process_time()
        for piece in pieces:
            update(piece)
        return (time.process_time() - began) / len(pieces) * 1000


def peer_update(python: Path, script: str, shape: str, size: int) -> float:
    start, pieces = _split(shape, size)
    job = {"start": start, "deltas": pieces, "seconds": PEER_SECONDS}
    job |= {"columns": COLUMNS, "rows": ROWS}
    command = [python, "-P", ROOT / "bench" / "peers" / f"terminal_{script}.py"]
    return float(subprocess.check_output(command, input=json.dumps(job).encode())) * 1000


def first_text() -> Iterator[Figure]:
    async def agent(request):
        yield "First"

    with TemporaryDirectory() as folder, in_background(App(agent, store=f"{folder}/db")) as url:
        ask = [Path(sys.executable).with_name("inkset"), "ask", "Hello", "--url", url]
        baseline = [sys.executable, "-c", "import aiohttp; print('First', flush=True)"]
        cases = [(baseline, os.pipe), (ask, os.pipe), (ask, os.openpty)]
        # Both start from cached bytecode, as installed programs do: the first round makes it.
        env = os.environ | {"TERM": "xterm", "PYTHONPYCACHEPREFIX": folder}
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        rounds = [[_until_first_text(*case, env) for case in cases] for _ in range(STARTS + 1)]
    floor, piped, drawn = map(median, zip(*rounds[1:], strict=True))
    for where, ours in (("a pipe", piped), ("a terminal", drawn)):
        name = f"`inkset ask`, first text in {where}"
        yield Figure(name, "ms", ours, "Starting Python and importing aiohttp", floor, within=2)


def _until_first_text(command: list, channel, environment: dict[str, str]) -> float:
    ours, theirs = channel()
    began, seen = time.perf_counter(), b""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=theirs, env=environment):
        os.close(theirs)
        while b"First" not in seen:
            seen += (output := os.read(ours, 4096))
            assert output, seen
        took = time.perf_counter() - began
    os.close(ours)
    return took * 1000


def _split(shape: str, size: int) -> tuple[str, list[str]]:
    text = answer(shape, size + 12 * UPDATES)
    return text[:size], deltas(text[size:])[:UPDATES]


@contextmanager
def _terminal() -> Iterator[TextIO]:
    """A pseudo-terminal that another process drains."""
    os.environ["TERM"] = "xterm"
    master, slave = os.openpty()
    termios.tcsetwinsize(slave, (ROWS, COLUMNS))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["cat"], stdin=master, **quiet), open(slave, "w") as out:
        os.close(master)
        yield out


if __name__ == "__main__":
    print_table(measure())
