"""The CPU that the whole window spends on one update of a growing answer, painting included."""

import asyncio
import os
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from PySide6.QtCore import QSettings
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QTextBrowser

from bench.report import Figure, print_table
from bench.shapes import SHAPES, answer, deltas
from inkset.client.conversation_list import ConversationList
from inkset.client.view_model import ChatViewModel
from inkset.conversation.backend import Batch
from inkset.conversation.turns import Conversation, Listing, Turn, new_id
from inkset.desktop.application import Application
from inkset.desktop.bindings import Bindings
from inkset.desktop.transcript import Transcript
from inkset.desktop.window import Window

SMALL, LARGE = 1_000, 100_000
_STRETCH = 1_200  # the characters that arrive, a delta at a time, around each size
_ROUNDS = 5
_PEER = "QTextBrowser.setMarkdown"
_PEER_UPDATES = 10  # each costs it about the same, and a lot

Subject = tuple[QAbstractScrollArea, Callable[[str], None]]  # what scrolls, and how to add a delta


class _Silent:
    """A backend with one running turn, to which the benchmark adds the text itself."""

    async def read(self, conversation: str, position: int | None) -> AsyncIterator[Batch]:
        yield Batch(0, snapshot=Conversation(conversation, [Turn(new_id(), "running")]))
        await asyncio.Future()

    async def conversations(self, query: str, cursor: str | None) -> Listing:
        return Listing([])


@asynccontextmanager
async def _window() -> AsyncIterator[Subject]:
    backend, theme = _Silent(), QApplication.instance().theme
    async with (
        ChatViewModel(backend) as chat,
        Bindings(chat, ConversationList(backend), "") as bindings,
    ):
        with tempfile.TemporaryDirectory() as folder:
            settings = QSettings(f"{folder}/unused.ini", QSettings.Format.IniFormat)
            window = Window(bindings, theme, settings)
        transcript = window.findChild(Transcript)

        def update(delta: str) -> None:
            chat.session.reducer.apply(delta)
            transcript.flush()

        window.show()
        yield transcript, update
        window.hide()


@asynccontextmanager
async def _browser() -> AsyncIterator[Subject]:
    browser, pieces = QTextBrowser(), []

    def update(delta: str) -> None:
        pieces.append(delta)
        browser.setMarkdown("".join(pieces))
        browser.moveCursor(QTextCursor.MoveOperation.End)  # where the new text is

    browser.resize(760, 620)  # as the window's column
    browser.show()
    yield browser, update
    browser.hide()


def measure() -> Iterator[Figure]:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")  # it still paints every pixel
    QApplication.instance() or Application()
    ours, theirs = [], []
    for shape in SHAPES:
        rounds = [
            [asyncio.run(_cost(_window, shape, size, seed)) for size in (SMALL, LARGE)]
            for seed in range(_ROUNDS)
        ]
        small, large = map(statistics.median, zip(*rounds, strict=True))
        peer = asyncio.run(_cost(_browser, shape, LARGE, updates=_PEER_UPDATES))
        name = f"Desktop update at 100 KB, {shape}"
        yield Figure(name, "ms", large, "Inkset at 1 KB", small, within=2)
        yield Figure(name, "ms", large, _PEER, peer, better=10)
        ours.append(large)
        theirs.append(peer)
    large, peer = map(statistics.geometric_mean, (ours, theirs))
    yield Figure("Desktop update at 100 KB, geometric mean", "ms", large, _PEER, peer, better=10)


async def _cost(
    subject: Callable[[], AbstractAsyncContextManager[Subject]],
    shape: str,
    size: int,
    seed: int = 0,
    updates: int | None = None,
) -> float:
    """The mean for an update in milliseconds, from the delta to the painted pixels."""
    text, start = answer(shape, size + _STRETCH, seed), size - _STRETCH // 2
    pieces = deltas(text[start : start + _STRETCH])[:updates]
    async with subject() as (area, update):
        update(text[:start])
        for _ in range(10):  # the window takes a long text in slices
            _settle()
        began = time.process_time()
        for delta in pieces:
            update(delta)
            _settle()
        spent = time.process_time() - began
        bar = area.verticalScrollBar()
        assert size == SMALL or bar.maximum() - bar.value() < 40 < bar.value(), "No end in view."
    return 1000 * spent / len(pieces)


def _settle() -> None:
    # A change of height climbs one layout in each pass, and the paint comes after the last.
    for _ in range(10):
        QApplication.processEvents()


if __name__ == "__main__":
    print_table(measure())
