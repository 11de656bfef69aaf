"""The draft: prompt_toolkit reads the keys and edits it, and it is drawn with the other rows."""

import os
import signal
from collections.abc import Callable
from typing import Protocol

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import Completer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import BufferControl, Layout, Window
from prompt_toolkit.output import DummyOutput
from rich.cells import cell_len
from rich.segment import Segment

from inkset.terminal import theme
from inkset.terminal.lines import Line, label, prefixed, span, wrap
from inkset.terminal.printable import printable
from inkset.terminal.screen import Cursor, Screen

_BAR = [Segment("┃ ", theme.ACCENT)]
_TALLEST = 8
_PASTES_MARKED, _PASTES_UNMARKED = "\x1b[?2004h", "\x1b[?2004l"


class Listener(Protocol):
    def submit(self, text: str) -> None: ...

    def interrupt(self) -> None: ...

    def invalidate(self) -> None: ...

    def suggestion(self) -> str:
        """What Tab puts in an empty draft."""

    def pasted(self, text: str) -> bool:
        """Whether the text was taken as a dropped file."""


class Composer:
    def __init__(
        self, screen: Screen, listener: Listener, history: History, completer: Completer
    ) -> None:
        self._screen = screen
        self._listener = listener
        self.buffer = Buffer(history=history, completer=completer, multiline=True)
        self.buffer.on_completions_changed += lambda _: listener.invalidate()
        self._application: Application[None] = Application(
            Layout(Window(BufferControl(self.buffer), height=1)),
            key_bindings=self._keys(),
            output=DummyOutput(),
            after_render=lambda _: listener.invalidate(),  # after each key, and a resize
        )
        self._application.ttimeoutlen = 0.05

    @property
    def text(self) -> str:
        return self.buffer.text

    @text.setter
    def text(self, text: str) -> None:
        self.buffer.document = Document(text)

    async def run(self) -> None:
        """Read keys until the user leaves."""
        self._screen.write(_PASTES_MARKED)
        try:
            await self._application.run_async(set_exception_handler=False)
        except EOFError:
            pass
        finally:
            self._screen.write(_PASTES_UNMARKED)

    def leave(self) -> None:
        if self._application.is_running and not self._application.is_done:
            self._application.exit()

    def reload_history(self) -> None:
        self.buffer.reset(self.buffer.document)
        self._application.invalidate()  # prompt_toolkit reads the history as it renders

    def draw(self, width: int, placeholder: str) -> tuple[list[Line], Cursor]:
        if not self.text:
            return [[*_BAR, label(placeholder, theme.FAINT)]], Cursor(0, 2)
        text, at, width = self.text, self.buffer.cursor_position, width - 2
        # Only what is near the cursor is wrapped, however much was pasted.
        reach = _TALLEST * width
        start = text.rfind("\n", 0, max(at - reach, 0)) + 1
        start += max(at - start - 2 * reach, 0) // width * width
        rows = wrap([span(text[start : at + reach] + " ")], width, words=False)
        following = printable(text[at : at + 1]).strip("\n")[:1] or " "
        before = wrap([span(text[start:at] + following)], width, words=False)
        row = len(before) - 1
        column = cell_len("".join(segment.text for segment in before[-1])[:-1])
        rows += [[]] * (row + 1 - len(rows))
        top = max(min(row - _TALLEST // 2, len(rows) - _TALLEST), 0)
        rows = rows[top : top + _TALLEST]
        return prefixed(rows, _BAR), Cursor(len(rows) - 1 - (row - top), column + 2)

    def _keys(self) -> KeyBindings:
        keys, buffer = KeyBindings(), self.buffer
        empty = Condition(lambda: not buffer.text)

        def bind(*sequence: str, to: Callable[[], object], when: Condition | bool = True) -> None:
            @keys.add(*sequence, filter=when)
            def _(event: KeyPressEvent) -> None:
                to()

        keys.add("enter")(self._enter)
        keys.add("<bracketed-paste>")(self._paste)
        bind("escape", "enter", to=lambda: buffer.insert_text("\n"))
        bind("c-c", to=self._listener.interrupt)
        bind("<sigint>", to=self._listener.interrupt)
        bind("c-d", to=self.leave, when=empty)
        bind("c-l", to=self._screen.clear)
        bind("c-z", to=self._suspend)
        bind("tab", to=self._complete)
        bind("tab", to=lambda: buffer.insert_text(self._listener.suggestion()), when=empty)
        bind("s-tab", to=buffer.complete_previous)
        return keys

    def _enter(self, event: KeyPressEvent) -> None:
        buffer = self.buffer
        if event.data.startswith("\x1b"):  # Shift+Enter, where the terminal tells it from Enter
            buffer.insert_text("\n")
        elif buffer.document.char_before_cursor == "\\" and buffer.cursor_position:
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            text = buffer.text
            buffer.reset(append_to_history=bool(text.strip()))
            self._listener.submit(text)

    def _paste(self, event: KeyPressEvent) -> None:
        text = event.data.replace("\r\n", "\n").replace("\r", "\n")
        if not self._listener.pasted(text):
            self.buffer.insert_text(text)

    def _complete(self) -> None:
        if self.buffer.complete_state:
            self.buffer.complete_next()
        else:
            self.buffer.start_completion(insert_common_part=True)

    def _suspend(self) -> None:
        if hasattr(signal, "SIGTSTP"):
            self._screen.release()
            self._screen.write(_PASTES_UNMARKED)
            with self._application.input.cooked_mode():
                os.kill(0, signal.SIGTSTP)
            self._screen.write(_PASTES_MARKED)
