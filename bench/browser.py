"""What an update costs the browser, at the end of a 100 KB answer.

An update is 12 more characters, one in each frame, with the end in view. The figure is the CPU
time of Chromium's main thread: script, style, layout and paint. Ours is the whole page, given the
patches that its server makes. The peers stand alone in a column of the same size.
"""

import json
import shutil
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

import uvloop

from bench import servers
from bench.drawing import Drawing, updates_at
from bench.environments import ROOT, node_with
from bench.report import Figure, print_table
from bench.shapes import SHAPES, deltas
from bench.sockets import shows
from bench.tabs import Tab, chromium, new_tab

SIZE = 100_000
ROUNDS, UPDATES = 5, 40  # the first round warms up
ROUND_MS = 1000  # after which a slow peer is spared the round's other updates
PEERS = {"streaming-markdown": ("streaming-markdown", 2), "Streamdown": ("streamdown", 15)}
_SOURCES = ROOT / "bench" / "peers" / "renderers"

_PLAY = """async ([updates, most]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const end = performance.now() + most;
  let done = 0;
  while (done < updates.length && (done < 3 || performance.now() < end)) {
    await frame();
    update(updates[done++]);
  }
  await frame();
  await new Promise(setTimeout);
  return done;
}"""
_TAKE_OVER = """async (id) => {
  const { visit } = await import("./page/visit.js");
  visit.link.close();
  window.update = (frame) => visit.onFrame(JSON.parse(frame));
  const turn = `<article id="${id}" data-state="running" data-slot></article>`;
  visit.onFrame([["fill", "turns", turn], ["fill", "opening", ""]]);
}"""
_GAP_BELOW = "(view) => view.scrollHeight - view.scrollTop - view.clientHeight"

Opening = Callable[[Tab, str, list[str]], list[str]]
"""Shows the start of an answer, and gives what to pass to the page's `update` for each piece."""


def open_ours(url: str, tab: Tab, start: str, pieces: list[str]) -> list[str]:
    drawing, before = Drawing(), deltas(start, 100)  # so that its nodes are as streaming left them

    async def frames() -> list[str]:
        return [await drawing.update(text) for text in before + pieces]

    with ThreadPoolExecutor() as threads:  # this thread's event loop is Playwright's
        drawn = threads.submit(uvloop.run, frames()).result()
    tab.page.goto(url)
    tab.page.locator(".welcome").wait_for()
    tab.page.evaluate(_TAKE_OVER, drawing.id)
    tab.page.evaluate("(frames) => frames.forEach(update)", drawn[: len(before)])
    return drawn[len(before) :]


def open_peer(bundle: Path, tab: Tab, start: str, pieces: list[str]) -> list[str]:
    tab.page.set_content((_SOURCES / "page.html").read_text())
    tab.page.add_style_tag(path=bundle.with_suffix(".css"))
    tab.page.add_script_tag(path=bundle.with_suffix(".js"))
    tab.page.evaluate(f"update({json.dumps(start)})")
    return pieces


def built(name: str) -> Path:
    """A peer's script and styles, for production."""
    tools = ("esbuild", "tailwindcss", "@tailwindcss/cli")
    folder = node_with(
        "renderers", "streaming-markdown", "streamdown", "react", "react-dom", *tools
    )
    shutil.copytree(_SOURCES, folder, dirs_exist_ok=True)
    for tool, *arguments in (
        ("esbuild", f"{name}.js", "--bundle", "--minify", "--outdir=built"),
        ("tailwindcss", "--input", f"{name}.css", "--output", f"built/{name}.css"),
    ):
        command = [folder / "node_modules" / ".bin" / tool, *arguments]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "built" / name


def update_ms(browser, opening: Opening, shape: str, size: int = SIZE) -> float:
    start, pieces = updates_at(shape, size, ROUNDS * UPDATES)
    with new_tab(browser) as tab:
        updates, played, costs = opening(tab, start, pieces), 0, []
        for _ in range(ROUNDS):
            before = tab.main_thread_seconds()
            done = tab.page.evaluate(_PLAY, [updates[played : played + UPDATES], ROUND_MS])
            costs.append((tab.main_thread_seconds() - before) / done * 1000)
            played += done
        tab.page.wait_for_timeout(300)
        settled = (start + "".join(pieces[:played]))[:-40]  # the last few words may be held back
        assert shows(tab.page.locator("#turns").text_content(), settled), "It is not all drawn."
        assert tab.page.locator("#scroller").evaluate(_GAP_BELOW) < 2, "Its end is not in view."
    return median(costs[1:])


def measure() -> Iterator[Figure]:
    with (
        servers.scripted_provider() as provider,
        servers.inkset(provider) as server,
        chromium() as browser,
    ):
        ours = {
            shape: update_ms(browser, partial(open_ours, server.url), shape) for shape in SHAPES
        }
        for peer, (name, goal) in PEERS.items():
            opening = partial(open_peer, built(name))
            theirs = {shape: update_ms(browser, opening, shape) for shape in SHAPES}
            what = "Browser CPU for an update at 100 KB"
            for shape in SHAPES:
                yield Figure(f"{what}, {shape}", "ms", ours[shape], peer, theirs[shape])
            mine, other = (geometric_mean(costs.values()) for costs in (ours, theirs))
            yield Figure(f"{what}, geometric mean", "ms", mine, peer, other, better=goal)


if __name__ == "__main__":
    print_table(measure())
