"""Hostile Markdown, and an app that answers with it."""

import asyncio

from bench.shapes import answer, deltas
from inkset import App

_UNITS = {
    "brackets": "[",
    "half links": "[a](",
    "stars": "*a ",
    "backticks": "`a``",
    "dollars": "$x$ ",
    "quote marks": ">",
    "deep quotes": "> " * 40 + "a\n",
    "deep lists": "- " * 40 + "a\n",
    "tiny tables": "|a|\n|-|\n\n",
    "open comments": "```c\n" + "/* a\n" * 3000 + "```\n",
    "one line": "x",
}
KINDS = tuple(_UNITS)
TICK_SECONDS = 0.01
PIECE = 1000  # characters in a delta


def text_of(kind: str, size: int) -> str:
    unit = _UNITS.get(kind) or answer(kind, size)
    return (unit * (size // len(unit) + 1))[:size]


_ANSWERS = {kind: deltas(text_of(kind, 1_000_000), PIECE) for kind in (*KINDS, "mixed")}


async def agent(request):
    """Answers `tick` with a dot on every tick, for ever, and a kind with 1 MB of it."""
    while request.prompt.text == "tick":
        yield "."
        await asyncio.sleep(TICK_SECONDS)
    for piece in _ANSWERS[request.prompt.text]:
        yield piece
        await asyncio.sleep(0)


app = App(agent)
