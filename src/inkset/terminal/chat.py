"""`inkset chat`: the transcript above, and the draft below."""

import asyncio
import base64
from contextlib import AbstractContextManager

from rich.segment import Segment

from inkset.client.view_model import ChatViewModel
from inkset.display import labels
from inkset.display.timing import RenderLoop
from inkset.terminal import commands, files, theme
from inkset.terminal.actions import Actions
from inkset.terminal.composer import Composer
from inkset.terminal.history import InputHistory
from inkset.terminal.lines import Line, cropped, label, prefixed, span, wrap
from inkset.terminal.screen import Cursor, Screen
from inkset.terminal.status import SPIN_SECONDS, activity
from inkset.terminal.strays import strays_to
from inkset.terminal.transcript import MARGIN, Transcript

_KEY_SECONDS = 0.008  # typing is not held to the pace of an answer
_MENU_ROWS = 7
_QUEUE_ROWS = 3


class Chat:
    def __init__(self, model: ChatViewModel, url: str, screen: Screen) -> None:
        self._model = model
        self._screen = screen
        self._transcript = Transcript(model, url)
        self._actions = Actions(model, self)
        self._history = InputHistory(lambda: model.conversation_id)
        self._composer = Composer(screen, self, self._history, commands.CommandCompleter())
        self._answer_renders: RenderLoop[None] = RenderLoop(lambda _: self.paint())
        self._key_renders: RenderLoop[None] = RenderLoop(lambda _: self.paint(), _KEY_SECONDS)
        self._entered: asyncio.Queue[str] = asyncio.Queue()
        self._stops: asyncio.Queue[None] = asyncio.Queue()
        self._spin: asyncio.TimerHandle | None = None
        self._hint = ""
        self._suggested = 0
        self._open = False

    @property
    def width(self) -> int:
        return self._screen.width - 2

    async def run(self) -> None:
        self._model.changed.listen(self._on_change)
        self._model.applied.listen(self._on_change)
        loop = asyncio.get_running_loop()
        self._open = True
        try:
            with strays_to(lambda text: loop.call_soon_threadsafe(self._show_stray, text)):
                async with asyncio.TaskGroup() as tasks:
                    workers = [tasks.create_task(job) for job in (self._act(), self._stop())]
                    await self._composer.run()
                    for worker in workers:
                        worker.cancel()
        finally:
            self._open = False
            settled, live = self._transcript.draw(self._screen.width)
            self._screen.paint([*settled, *live, []], [], Cursor(0, 0))

    def paint(self, notes: list[Line] | None = None) -> None:
        if not self._open:
            return
        model, width = self._model, self._screen.width
        settled, live = self._transcript.draw(width)
        if notes:
            settled += [[], *prefixed(notes, MARGIN)]
        above = self._activity(width - 2)
        draft, cursor = self._composer.draw(width, self._placeholder())
        below = prefixed(self._menu(width - 2) or [self._facts()], MARGIN)
        rows = [*live, *([[], *prefixed(above, MARGIN)] if above else []), [], *draft, *below]
        watching = bool(live) and not self._composer.text and not self._actions.approval
        cursor = Cursor(cursor.rows_from_end + len(below), cursor.column)
        self._screen.paint(settled, rows, None if watching else cursor)
        if self._spin:
            self._spin.cancel()
        if model.status.tone == "busy":
            self._spin = asyncio.get_running_loop().call_later(SPIN_SECONDS, self._on_change, None)

    # What the composer tells.

    def submit(self, text: str) -> None:
        self._entered.put_nowait(text)

    def interrupt(self) -> None:
        model = self._model
        if model.session.link == "live" and (model.under_way or model.status == labels.SENDING):
            self._stops.put_nowait(None)
        elif self._composer.text or self._actions.editing or self._actions.deleting:
            self._composer.buffer.reset(append_to_history=True)
            self._actions.cancel()
        else:
            self._hint = "Ctrl+D leaves"

    def invalidate(self) -> None:
        if self._composer.text:
            self._hint = ""
        self._key_renders.mark(None)

    def suggestion(self) -> str:
        follow_ups = self._follow_ups()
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
        self._composer.buffer.reset(self._composer.buffer.document)

    def leave(self) -> None:
        self._composer.leave()

    async def _act(self) -> None:
        while True:
            await self._actions.enter(await self._entered.get())
            self.invalidate()

    async def _stop(self) -> None:
        """Apart from the other actions, so that it waits for none of them."""
        while True:
            await self._stops.get()
            while self._model.status == labels.SENDING:  # noqa: ASYNC110
                await asyncio.sleep(_KEY_SECONDS)
            if self._model.stop.can_run and not await self._model.stop():
                self._actions.complain(self._model.problem)

    def _on_change(self, _: object) -> None:
        self._answer_renders.mark(None)

    def _show_stray(self, text: str) -> None:
        self.show(wrap([span(text, theme.FAINT)], self.width, words=False))

    def _follow_ups(self) -> list[str]:
        turns = self._model.turns
        return turns[-1].answer.follow_ups if turns and turns[-1].ended else []

    def _activity(self, width: int) -> list[Line]:
        model, rows = self._model, []
        turn = model.under_way
        if turn or model.session.link != "live" or model.status.tone == "busy":
            rows = activity(model.status, turn.answer.status if turn else "", width)
        queued = self._actions.queued
        for number, turn in list(enumerate(queued, 1))[-_QUEUE_ROWS:]:
            name = Segment(f"○ {model.status_of(turn).text} {number}: ", theme.FAINT)
            rows.append(cropped([name, label(turn.prompt.text[:width])], width))
        for attachment in model.attachments:
            size = labels.size_label(len(attachment.data or b""))
            rows.append([Segment("+ ", theme.ACCENT), label(f"{attachment.name} ({size})")])
        return rows

    def _placeholder(self) -> str:
        if self._actions.deleting:
            return "y deletes it, n keeps it"
        if approval := self._actions.approval:
            call = approval[1].call
            return f"Allow {call.name if call else 'it'}? y or n, then Enter"
        if self._model.under_way:
            return "Type to queue a prompt"
        return "Ask anything, or Tab for a follow-up" if self._follow_ups() else "Ask anything"

    def _menu(self, width: int) -> list[Line]:
        if state := self._composer.buffer.complete_state:
            at = state.complete_index
            names = [
                [label(each.display_text, theme.HEADING if index == at else theme.FAINT)]
                for index, each in enumerate(state.completions)
            ]
            return names[max((at or 0) - _MENU_ROWS + 1, 0) :][:_MENU_ROWS]
        matches = commands.starting_with(self._composer.text)[:_MENU_ROWS]
        return [commands.entry(each.usage, each.summary, 10 * width)[0] for each in matches]

    def _facts(self) -> Line:
        model, actions = self._model, self._actions
        facts = [self._hint or "/help"]
        if actions.editing:
            facts = ["Editing: Enter sends it as a new branch", "Ctrl+C cancels"]
        elif model.under_way:
            facts = ["Ctrl+C stops", *(["/withdraw takes back"] if actions.queued else [])]
        if meter := model.meter:
            facts.append(meter.text)
            if meter.left_out:
                facts.append(f"{len(meter.left_out)} left out")
        return [label(" · ".join(facts), theme.FAINT)]
