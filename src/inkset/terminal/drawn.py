"""`inkset ask` in a terminal: the answer is drawn, and approvals are asked for."""

import asyncio
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from inkset.client.http import Client
from inkset.client.links import link_to
from inkset.conversation.backend import Prompt
from inkset.conversation.messages import Part
from inkset.conversation.reducer import Change
from inkset.conversation.turns import Turn
from inkset.display import labels
from inkset.display.timing import RenderLoop
from inkset.terminal import theme
from inkset.terminal.answer import AnswerView
from inkset.terminal.ask import ask
from inkset.terminal.lines import Line, span, wrap
from inkset.terminal.printable import one_line
from inkset.terminal.screen import Cursor, Screen
from inkset.terminal.status import SPIN_SECONDS, activity
from inkset.terminal.strays import strays_to


class DrawnAnswer:
    def __init__(self, client: Client, conversation: str, out: TextIO) -> None:
        self._client = client
        self._conversation = conversation
        self._out = out
        self._screen = Screen(out)
        self._view = AnswerView(link_to(client.url, conversation))
        self._renders: RenderLoop[None] = RenderLoop(lambda _: self._paint())
        self._turn: Turn | None = None
        self._notes: list[Line] = []
        self._live: list[Line] = []
        self._asking = False

    async def ask(self, prompt: Prompt) -> Turn:
        loop = asyncio.get_running_loop()
        strays = strays_to(lambda text: loop.call_soon_threadsafe(self._note, text))
        with strays, _unechoed(self._out):
            attending = asyncio.create_task(self._attend(prompt.attended))
            try:
                return await ask(self._client, self._conversation, prompt, self)
            finally:
                attending.cancel()
                await asyncio.wait([attending])
                self._renders.cancel()
                self._paint()
                self._screen.paint(self._live, [], Cursor(0, 0))
                if not attending.cancelled():
                    attending.result()

    def take(self, turn: Turn, changes: list[Change]) -> None:
        self._turn = turn
        if any(change.part for change in changes):
            self._renders.mark(None)

    def _note(self, text: str) -> None:
        self._notes += wrap([span(text, theme.FAINT)], self._screen.width, words=False)

    def _paint(self) -> None:
        if (turn := self._turn) is None or self._view.done or self._asking:
            return
        width = self._screen.width
        settled, self._live = self._view.draw(turn, width)
        status = activity(labels.turn_status(turn), turn.answer.status, width)
        notes, self._notes = self._notes, []
        self._screen.paint(notes + settled, [] if turn.ended else [*self._live, [], *status])

    async def _attend(self, attended: bool) -> None:
        """Keep the spinner turning, and ask about each call that waits."""
        asked: set[str] = set()
        while True:
            await asyncio.sleep(SPIN_SECONDS)
            self._renders.mark(None)
            turn = self._turn
            if attended and turn and turn.state == "waiting" and turn.answer.undecided:
                part = turn.answer.undecided[0]
                if part.id not in asked and (approved := await self._approves(part)) is not None:
                    asked.add(part.id)
                    await self._client.decide(self._conversation, turn.id, part.id, approved)

    async def _approves(self, part: Part) -> bool | None:
        """None if another client decided first."""
        from prompt_toolkit import PromptSession
        from prompt_toolkit.input.typeahead import clear_typeahead
        from prompt_toolkit.output import create_output

        self._paint()
        self._screen.paint([], [*self._live, []], Cursor(0, 0))
        question = f"Allow {one_line(part.call.name if part.call else 'it')}? y or n: "
        session: PromptSession[str] = PromptSession(
            question,
            output=create_output(self._out),
            erase_when_done=True,
            interrupt_exception=EOFError,
        )
        # Keys from before the question, such as a late `y` for the last one, must not answer it.
        clear_typeahead(session.input)
        _discard_keys(self._out)
        self._asking = True
        reply = asyncio.create_task(session.prompt_async(handle_sigint=False))
        try:
            while not reply.done() and part.call and part.call.state == "waiting":
                await asyncio.wait([reply], timeout=SPIN_SECONDS)
            return reply.result().strip().lower() in ("y", "yes") if reply.done() else None
        except EOFError:
            signal.raise_signal(signal.SIGINT)  # which the prompt took as a key
            return None
        finally:
            reply.cancel()
            await asyncio.wait([reply])
            self._asking = False


@contextmanager
def _unechoed(terminal: TextIO) -> Iterator[None]:
    """An echoed key would move the cursor off the live rows."""
    if sys.platform == "win32" or not _in_foreground(terminal):
        yield
        return
    import termios

    before = termios.tcgetattr(terminal)
    termios.tcsetattr(
        terminal, termios.TCSANOW, [*before[:3], before[3] & ~termios.ECHO, *before[4:]]
    )
    try:
        yield
    finally:
        termios.tcsetattr(terminal, termios.TCSANOW, before)


def _discard_keys(terminal: TextIO) -> None:
    if sys.platform != "win32" and _in_foreground(terminal):
        import termios

        termios.tcflush(terminal, termios.TCIFLUSH)


def _in_foreground(terminal: TextIO) -> bool:
    try:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:  # it is not our controlling terminal
        return False
