"""`inkset chat` where no screen can be drawn: a line in, its turn out."""

import asyncio
import sys
import threading
from concurrent.futures import Future
from contextlib import AbstractContextManager
from typing import TextIO

from inkset.client.view_model import ChatViewModel
from inkset.conversation.errors import InksetError
from inkset.conversation.events import TurnEnded
from inkset.conversation.reducer import Change
from inkset.terminal.actions import Actions
from inkset.terminal.captions import Captions
from inkset.terminal.lines import Line, hanging, label, mark, prefixed
from inkset.terminal.printable import printable
from inkset.terminal.screen import Screen
from inkset.terminal.strays import strays_to
from inkset.terminal.transcript import MARGIN, Transcript


class PipedChat:
    def __init__(self, model: ChatViewModel, url: str, screen: Screen, patience: float) -> None:
        self._model = model
        self._screen = screen
        self._patience = patience
        self._transcript = Transcript(model, url)
        self._actions = Actions(model, self)
        self._captions = Captions(model, self._actions)
        self._stirred = asyncio.Event()
        self._faultless = True
        self._leaving = False

    @property
    def width(self) -> int:
        return self._screen.width - 2

    async def run(self) -> bool:
        """Whether every line worked, and every answer was confirmed."""
        self._model.changed.listen(lambda _: self._stirred.set())
        self._model.applied.listen(self._on_applied)
        errors = sys.stderr
        lines = _stdin()
        with strays_to(lambda text: print(printable(text), file=errors)):
            self.show([])
            while not self._leaving and (line := await _next_line(lines)):
                asked = self._actions.approvals.take()
                self._faultless &= await self._actions.enter(line.rstrip("\r\n"), asked)
                try:
                    await self._answered()
                except (asyncio.CancelledError, BrokenPipeError):
                    await self._model.stop()
                    raise
        return self._faultless

    def show(self, rows: list[Line]) -> None:
        settled = self._transcript.draw(self._screen.width).settled
        self._screen.paint(settled + ([[], *prefixed(rows, MARGIN)] if rows else []), [])

    def offer(self, draft: str) -> None:
        pass  # there is no draft: the next line takes its place

    def copy(self, text: str) -> None:
        raise InksetError("unsupported", "/copy needs a terminal.")

    def reprinting(self) -> AbstractContextManager[None]:
        return self._transcript.reprinting()

    def forget(self, conversation: str) -> None:
        pass  # there is no history

    def leave(self) -> None:
        self._leaving = True

    def _on_applied(self, change: Change) -> None:
        if isinstance(change.event, TurnEnded) and change.event.state != "completed":
            self._faultless = False
        self._stirred.set()

    async def _answered(self) -> None:
        model = self._model
        while True:
            self._stirred.clear()
            self.show([])
            live = model.session.link == "live"
            if live and self._actions.approvals.pending:
                self._actions.approvals.ask()
                question = self._captions.placeholder()
                self.show(hanging(mark("warning"), [label(question)], self.width))
                return
            turn = model.under_way
            left_to_others = turn and turn.state == "waiting" and turn.answer.undecided
            if live and (left_to_others or not (turn or model.status.tone == "busy")):
                return
            try:
                await asyncio.wait_for(self._stirred.wait(), None if live else self._patience)
            except TimeoutError:
                self._screen.paint(self._transcript.draw(self._screen.width).live, [])
                problem = model.session.problem
                message = f"Completion unconfirmed. {problem.message if problem else ''}"
                raise InksetError("unconfirmed", message) from None


def _stdin() -> TextIO:
    """Not `sys.stdin`: Python aborts as it exits if a thread is still reading that."""
    return open(0, errors="replace", closefd=False)


async def _next_line(lines: TextIO) -> str:
    """Read on a thread that can't keep the program from ending."""
    line: Future[str] = Future()
    line.set_running_or_notify_cancel()
    threading.Thread(target=lambda: line.set_result(lines.readline()), daemon=True).start()
    return await asyncio.wrap_future(line)
