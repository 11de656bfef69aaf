"""The web page from provider to screen, beside Chainlit and Gradio with their default settings.

Inkset stores everything, and its peers store nothing. Bytes are counted on the wire.
"""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import uvloop

from bench import load, servers, sockets
from bench.environments import ROOT, python_with
from bench.provider import text_of
from bench.relay import relay_to
from bench.report import Figure, print_table
from bench.shapes import answer
from bench.tabs import Tab, chromium, new_tab
from inkset import new_id
from inkset.conversation.tick import TICK_SECONDS
from inkset.engine.importing import Imported
from inkset.testing import connect

DELTAS, RATE = 2500, 50
WARMING = 250  # deltas, which hold every kind of block
ROUNDS = 3
PAGES, DELTAS_A_PAGE = 100, 250
TURNS_ABOVE, DELTAS_BELOW = 200, 750
FEW_TURNS, MANY_TURNS, OPENINGS = 20, 2000, 11
PATIENCE = 120  # seconds that a page may lag behind the model

# Where each page takes a prompt, and where it draws the answer.
SELECTORS = {
    "Inkset": ("#draft", "#turns .answer"),
    "Chainlit": ("#chat-input", ".ai-message"),
    "Gradio": ("textarea", "[data-testid=bot]"),
}
STAND_INS = {
    "Inkset": (sockets.inkset_page, sockets.inkset_text),
    "Chainlit": (sockets.chainlit_page, sockets.chainlit_text),
}


class Cost(NamedTuple):
    """Of a first load, and of one answer."""

    load_kilobytes: float
    main_thread_seconds: float
    browser_seconds: float
    server_seconds: float
    kilobytes: float


@contextmanager
def serving(name: str, provider: servers.Server) -> Iterator[servers.Server]:
    with TemporaryDirectory() as folder:
        if name == "Inkset":
            starting = servers.inkset(provider)
        else:
            python = python_with(name.lower(), name.lower(), "openai")
            app = ROOT / "bench" / "peers" / f"{name.lower()}_app.py"
            # Chainlit has no telemetry, but it writes its settings and uploads where it is told.
            settings = (f"CHAINLIT_APP_ROOT={folder}", "GRADIO_ANALYTICS_ENABLED=False")
            chainlit = ("-m", "chainlit", "run", app, "--headless", "--port")
            arguments = chainlit if name == "Chainlit" else (app,)
            starting = servers.started("env", *settings, python, *arguments, provider=provider)
        with starting as server:
            yield server


def ask(tab: Tab, name: str, count: int, rate: int) -> None:
    """Return once the whole answer is drawn. Looking costs CPU, so it waits for the model first."""
    draft, answers = map(tab.page.locator, SELECTORS[name])
    draft.fill(f"{count} {rate}")
    draft.press("Enter")
    time.sleep(count / rate)
    deadline = time.monotonic() + PATIENCE
    while not sockets.shows(answers.last.text_content(), text_of(count)):
        assert time.monotonic() < deadline, f"{name} did not draw the whole answer."
        time.sleep(0.5)
    time.sleep(1)  # for what each side does when an answer ends


def one_answer(browser, name: str, server: servers.Server) -> Cost:
    with relay_to(server.port) as relay, new_tab(browser) as tab:

        def visit() -> None:
            tab.page.goto(relay.url)
            tab.page.locator(SELECTORS[name][0]).wait_for()
            time.sleep(2)

        def meters() -> tuple[float, ...]:
            seconds = tab.main_thread_seconds(), tab.browser_seconds(), server.cpu_seconds()
            return *seconds, relay.kilobytes

        visit()
        first_load = relay.kilobytes
        ask(tab, name, WARMING, 5 * RATE)  # so that all that is loaded on first use is left out
        visit()
        before = meters()
        ask(tab, name, DELTAS, RATE)
        return Cost(first_load, *(now - then for now, then in zip(meters(), before, strict=True)))


_BARE_PAGE = '<body style="font: 16px/1.6 Inter, system-ui; width: 46rem; white-space: pre-line">'
_APPEND = """async ([text, frames, milliseconds]) => {
  const size = Math.ceil(text.length / frames);
  let node;
  for (let frame = 0; frame * size < text.length; frame++) {
    if (frame % 30 === 0) {
      node = document.body.appendChild(document.createElement("p")).appendChild(new Text());
    }
    node.appendData(text.substr(frame * size, size));
    scrollTo(0, 1e9);
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
  }
}"""


def bare_page_seconds() -> float:
    """The floor: the same text, appended as often and followed, with no socket and no Markdown."""
    with chromium() as browser, new_tab(browser) as tab:
        tab.page.set_content(_BARE_PAGE)
        before, frames = tab.main_thread_seconds(), DELTAS / RATE / TICK_SECONDS
        tab.page.evaluate(_APPEND, [text_of(DELTAS), frames, TICK_SECONDS * 1000])
        return tab.main_thread_seconds() - before


def answers(provider: servers.Server) -> Iterator[Figure]:
    def cost(name: str) -> Cost:
        with serving(name, provider) as server, chromium() as browser:
            return one_answer(browser, name, server)

    # They take turns, because a shared machine's speed drifts.
    rounds = [{name: cost(name) for name in SELECTORS} for _ in range(ROUNDS)]
    costs = {
        name: Cost(*map(median, zip(*(each[name] for each in rounds), strict=True)))
        for name in SELECTORS
    }
    ours, one = costs.pop("Inkset"), f"One 10 KB answer at {RATE} deltas a second"
    for field, what, unit, goals in (
        ("main_thread_seconds", f"{one}: browser CPU", "s", {"Chainlit": 10, "Gradio": 10}),
        ("browser_seconds", "The same: CPU of all the browser's processes", "s", {}),
        ("server_seconds", "The same: server CPU", "s", {"Chainlit": 2}),
        ("kilobytes", "The same: bytes sent", "KB", {}),
        ("load_kilobytes", "First load", "KB", {}),
    ):
        for peer, theirs in costs.items():
            mine, other = getattr(ours, field), getattr(theirs, field)
            yield Figure(what, unit, mine, peer, other, better=goals.get(peer))
    floor = ("A bare page", bare_page_seconds())
    yield Figure("Browser CPU for that answer", "s", ours.main_thread_seconds, *floor)
    yield Figure("Bytes sent for that answer", "KB", ours.kilobytes, "Our budget", 100, within=1)
    yield Figure("First load", "KB", ours.load_kilobytes, "Our budget", 60, within=1)


async def microseconds_a_delta(name: str, server: servers.Server, pages: int, count: int) -> float:
    page, text = STAND_INS[name]

    async def later(http, delay: float) -> list[str]:
        await asyncio.sleep(delay)
        return await page(http, f"{count} {RATE}")

    async with load.session(server) as http:
        before = server.cpu_seconds()
        drawn = await asyncio.gather(*(later(http, number / pages) for number in range(pages)))
        await asyncio.to_thread(load.settle, server)
        used = server.cpu_seconds() - before
    assert all(sockets.shows(text(frames), text_of(count)) for frames in drawn)
    return used / (pages * count) * 1e6


def many_pages(provider: servers.Server) -> Iterator[Figure]:
    def cost(name: str) -> float:
        with serving(name, provider) as server:
            uvloop.run(microseconds_a_delta(name, server, 5, WARMING))
            full = (name, server, PAGES, DELTAS_A_PAGE)
            return median(uvloop.run(microseconds_a_delta(*full)) for _ in range(ROUNDS))

    what = f"Server CPU a delta, a page on each of {PAGES} streams"
    yield Figure(what, "µs", cost("Inkset"), "Chainlit", cost("Chainlit"), better=2)


async def stored_conversation(store: str, length: int) -> str:
    turns = [Imported(new_id(), "Go on.", answer("mixed", 1000, seed)) for seed in range(length)]
    async with connect(lambda request: None, store=store) as account:  # no agent is called
        await account.import_turns(conversation := new_id(), turns)
        await account.conversations("nothing")  # a search leaves no indexing for later
    return conversation


_TIME_TO_DRAW = """window.drawn = new Promise(function look(resolve) {
  const shown = document.querySelector("#turns .prose > *");
  if (shown) setTimeout(() => resolve(performance.now()));
  else requestAnimationFrame(() => look(resolve));
})"""


def opening(provider: servers.Server) -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        store = f"{folder}/store.db"
        ids = [uvloop.run(stored_conversation(store, size)) for size in (FEW_TURNS, MANY_TURNS)]
        with (
            servers.inkset(provider, "--store", store) as server,
            chromium() as browser,
            new_tab(browser) as tab,
        ):
            tab.page.add_init_script(_TIME_TO_DRAW)

            def milliseconds(conversation: str) -> float:
                tab.page.goto(f"{server.url}/c/{conversation}")
                return tab.page.evaluate("drawn")

            rounds = [list(map(milliseconds, ids)) for _ in range(OPENINGS + 1)]
            turns = tab.page.locator("#turns article")
            shown = turns.count()
            tab.page.locator("#scroller").evaluate("(view) => view.scrollTo(0, 0)")
            turns.nth(shown).wait_for(state="attached")
    few, many = map(median, zip(*rounds[1:], strict=True))
    what = f"Opening a conversation of {MANY_TURNS:,} turns"
    yield Figure(what, "ms", many, f"One of {FEW_TURNS}", few, within=1.5)


def under_many_turns(provider: servers.Server) -> Iterator[Figure]:
    def seconds(turns: int) -> float:
        with TemporaryDirectory() as folder:
            store = f"{folder}/store.db"
            conversation = uvloop.run(stored_conversation(store, turns))
            with (
                servers.inkset(provider, "--store", store) as server,
                chromium() as browser,
                new_tab(browser) as tab,
            ):
                tab.page.goto(f"{server.url}/c/{conversation}")
                for shown in range(FEW_TURNS, turns, FEW_TURNS):
                    tab.page.locator("#turns article").nth(shown - 1).wait_for(state="attached")
                    tab.page.locator("#older").dispatch_event("click")
                ask(tab, "Inkset", WARMING, 5 * RATE)
                assert tab.page.locator("#turns article").count() == turns + 1
                before = tab.main_thread_seconds()
                ask(tab, "Inkset", DELTAS_BELOW, RATE)
                return tab.main_thread_seconds() - before

    rounds = [(seconds(FEW_TURNS), seconds(TURNS_ABOVE)) for _ in range(ROUNDS)]
    few, many = map(median, zip(*rounds, strict=True))
    what = f"Browser CPU for a 3 KB answer, with {TURNS_ABOVE} turns on the page"
    yield Figure(what, "s", many, f"With {FEW_TURNS}", few, within=1.5)


def measure() -> Iterator[Figure]:
    with servers.scripted_provider() as provider:
        for figures in (answers, many_pages, opening, under_many_turns):
            yield from figures(provider)


if __name__ == "__main__":
    print_table(measure())
