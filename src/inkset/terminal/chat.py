"""`inkset chat`: the transcript above, and the draft below."""

import asyncio
import base64
from collections.abc import Callable
from contextlib import AbstractContextManager

from inkset.client.leaving import stop_everything
from inkset.client.view_model import ChatViewModel
from inkset.display import labels
from inkset.display.timing import RenderLoop
from inkset.terminal import commands, files, theme
from inkset.terminal.actions import Actions
from inkset.terminal.approvals import Question
from inkset.terminal.captions import Captions
from inkset.terminal.composer import Composer
from inkset.terminal.history import InputHistory
from inkset.terminal.lines import Line, prefixed, span, wrap
from inkset.terminal.screen import Cursor, Screen
from inkset.terminal.status import SPIN_SECONDS
from inkset.terminal.strays import strays_to
from inkset.terminal.transcript import MARGIN, Transcript

_KEY_SECONDS = 0.008  # typing is not held to the pace of an answer


class Chat:
    def __init__(self, model: ChatViewModel, url: str, screen: Screen) -> None:
        self._model = model
        self._screen = screen
        self._transcript = Transcript(model, url)
        self._actions = Actions(model, self)
        self._captions = Captions(model, self._actions)
        self._history = InputHistory()
        self._composer = Composer(screen, self, self._history, commands.CommandCompleter())
        self._answer_renders: RenderLoop[None] = RenderLoop(lambda _: self.paint())
        self._key_renders: RenderLoop[None] = RenderLoop(lambda _: self.paint(), _KEY_SECONDS)
        self._entered: asyncio.Queue[tuple[str, Question | None]] = asyncio.Queue()
        self._unfinished = 0  # lines that are in that queue, or being acted on
        self._stops: asyncio.Queue[None] = asyncio.Queue()
        self._spin: asyncio.TimerHandle | None = None
        self._stirred = asyncio.Event()
        self._suggested = 0
        self._open = False

    @property
    def width(self) -> int:
        return self._screen.width - 2

    async def run(self, *, stop_on_leaving: bool) -> None:
        await self._history.recall(self._model.backend)
        self._model.changed.listen(self._on_change)
        self._model.applied.listen(self._on_change)
        loop = asyncio.get_running_loop()
        self._open = True
        try:
            with strays_to(lambda text: loop.call_soon_threadsafe(self._show_stray, text)):
                async with asyncio.TaskGroup() as tasks:
                    workers = [tasks.create_task(job) for job in (self._act(), self._stop())]
                    await self._composer.run()
                    # A prompt that was entered just before leaving is still sent.
                    await self._until(lambda: not (self._sending() and self._is_live()))
                    for worker in workers:
                        worker.cancel()
                if stop_on_leaving:
                    await stop_everything(self._model)
        finally:
            self._open = False
            settled, live = self._transcript.draw(self._screen.width)
            farewell = prefixed(self._captions.farewell(self.width), MARGIN)
            self._screen.paint([*settled, *live, *farewell, []], [], Cursor(0, 0))

    def paint(self, notes: list[Line] | None = None) -> None:
        if not self._open:
            return
        model, approvals, width = self._model, self._actions.approvals, self._screen.width
        settled, live = self._transcript.draw(width)
        if notes:
            settled += [[], *prefixed(notes, MARGIN)]
        above = self._captions.above(width - 2)
        draft, cursor = self._composer.draw(width, self._captions.placeholder())
        below = prefixed(self._captions.below(self._composer.buffer, width - 2), MARGIN)
        rows = [*live, *([[], *prefixed(above, MARGIN)] if above else []), [], *draft, *below]
        if not self._composer.text:
            approvals.ask()
        watching = bool(live) and not self._composer.text and not approvals.pending
        cursor = Cursor(cursor.rows_from_end + len(below), cursor.column)
        self._screen.paint(settled, rows, None if watching else cursor)
        if self._spin:
            self._spin.cancel()
        if model.status.tone == "busy":
            self._spin = asyncio.get_running_loop().call_later(SPIN_SECONDS, self._on_change, None)

    # What the composer tells.

    def submit(self, text: str) -> None:
        self._unfinished += 1
        self._entered.put_nowait((text, self._actions.approvals.take()))

    def interrupt(self) -> None:
        if self._is_live() and (self._model.under_way or self._sending()):
            self._stops.put_nowait(None)
        elif self._composer.text or self._actions.editing or self._actions.deleting:
            self._composer.buffer.reset(append_to_history=True)
            self._actions.cancel()
        else:
            self._captions.hint = "Ctrl+D leaves"

    def invalidate(self) -> None:
        if self._composer.text:
            self._captions.hint = ""
        self._key_renders.mark(None)

    def suggestion(self) -> str:
        follow_ups = self._captions.follow_ups
        self._suggested += 1
        return follow_ups[(self._suggested - 1) % len(follow_ups)] if follow_ups else ""

    def pasted(self, text: str) -> bool:
        if dropped := not self._composer.text and files.is_dropped(text):
            self.submit(f"/attach {text.strip()}")
        return dropped

    # What the actions ask for.

    def show(self, rows: list[Line]) -> None:
        self.paint(rows)

    def offer(self, draft: str) -> None:
        self._composer.text = "\n".join(filter(None, [draft, self._composer.text]))

    def copy(self, text: str) -> None:
        self._screen.write(f"\x1b]52;c;{base64.b64encode(text.encode()).decode()}\x07")

    def reprinting(self) -> AbstractContextManager[None]:
        return self._transcript.reprinting()

    def forget(self, conversation: str) -> None:
        self._history.forget(conversation)
        self._composer.reload_history()

    def leave(self) -> None:
        self._composer.leave()

    async def _act(self) -> None:
        while True:
            line, asked = await self._entered.get()
            if line.strip():
                self._history.keep(self._model.conversation_id, line)
            await self._actions.enter(line, asked)
            self._unfinished -= 1
            self._stirred.set()
            self.invalidate()

    async def _stop(self) -> None:
        """Apart from the other actions, so that it waits for none of them."""
        while True:
            await self._stops.get()
            await self._until(lambda: bool(self._model.under_way) or not self._sending())
            if self._model.stop.can_run and not await self._model.stop():
                self._actions.complain(self._model.problem)

    def _is_live(self) -> bool:
        return self._model.session.link in ("live", "connecting")

    def _sending(self) -> bool:
        return self._unfinished > 0 or self._model.status == labels.SENDING

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._stirred.clear()
            await self._stirred.wait()

    def _on_change(self, _: object) -> None:
        self._stirred.set()
        self._answer_renders.mark(None)

    def _show_stray(self, text: str) -> None:
        self.show(wrap([span(text, theme.FAINT)], self.width, words=False))
