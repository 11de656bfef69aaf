"""A command in a pseudo-terminal, and what a user would see of it.

    with Terminal("chat", "--url", url) as terminal:
        terminal.see("Ask anything")
        terminal.enter("Hello")
        terminal.see("Completed and saved")

A thread reads the output, so the command never waits for the test.
"""

import codecs
import os
import re
import signal
import threading
import warnings
from contextlib import suppress

import pexpect
import pyte

from tests.support.processes import INKSET
from tests.support.waiting import wait_until

KEYS = {
    "enter": "\r",
    "alt+enter": "\x1b\r",
    "tab": "\t",
    "backspace": "\x7f",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "left": "\x1b[D",
    **{f"ctrl+{letter}": chr(ord(letter) - 96) for letter in "cdjlruz"},
}
_FRAME_BEGINS, _FRAME_ENDS = "\x1b[?2026h", "\x1b[?2026l"


class Emulator(pyte.Screen):
    """A screen that keeps the rows that scroll off it, and shows only whole frames."""

    def __init__(self, columns, rows):
        super().__init__(columns, rows)
        self.scrollback = []
        self._stream = pyte.Stream(self)
        self._held = ""

    def feed(self, output):
        output, self._held = self._held + output, ""
        if (start := output.rfind(_FRAME_BEGINS)) > output.rfind(_FRAME_ENDS):
            output, self._held = output[:start], output[start:]
        self._stream.feed(output)

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrollback.append(self.row(0))
        super().index()

    def row(self, y):
        return "".join(self.buffer[y][x].data for x in range(self.columns)).rstrip()


class Terminal:
    """`inkset ARGUMENTS`, or with `command=[]` any program."""

    def __init__(self, *arguments, columns=80, rows=24, env=None, cwd=None, command=INKSET):
        program, *arguments = [*command, *map(str, arguments)]
        inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        env = inherited | {"TERM": "xterm-256color", "PYTHONUTF8": "1"} | (env or {})
        with warnings.catch_warnings():
            # The child only calls exec, so our threads can't harm it.
            warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
            self._child = pexpect.spawn(
                program, arguments, env=env, cwd=cwd, dimensions=(rows, columns)
            )
        self._child.delaybeforesend = None
        self._child.ptyproc.delayafterclose = 0
        self.output = ""
        """All that was written, escape sequences included."""
        self._emulator = Emulator(columns, rows)
        self._lock = threading.Lock()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self._child.isalive():
            with suppress(ProcessLookupError):
                os.killpg(self._child.pid, signal.SIGKILL)
        self.wait()
        self._child.close()

    @property
    def screen(self):
        """The rows in view."""
        with self._lock:
            return "\n".join(map(self._emulator.row, range(self._emulator.lines))).rstrip()

    @property
    def text(self):
        """The scrollback, and then the rows in view."""
        with self._lock:
            rows = map(self._emulator.row, range(self._emulator.lines))
            return "\n".join([*self._emulator.scrollback, *rows]).rstrip()

    @property
    def cursor(self):
        """What is left of the cursor in its row, or None while it is hidden."""
        with self._lock:
            cursor, cells = self._emulator.cursor, self._emulator.buffer
            left = "".join(cells[cursor.y][x].data for x in range(cursor.x))
            return None if cursor.hidden else left

    @property
    def conversation(self):
        """The id in the last address that was printed."""
        return self._until(lambda: re.findall(r"/c/([0-9a-f]{32})", self.text))[-1]

    def style_of(self, text):
        """The first cell of some narrow text in view: its `fg`, `bold`, `italics` and so on."""
        with self._lock:
            for y in range(self._emulator.lines):
                if (x := self._emulator.row(y).find(text)) >= 0:
                    return self._emulator.buffer[y][x]
        raise AssertionError(f"{text!r} is not in view:\n{self.screen}")

    def see(self, text, times=1):
        self._until(lambda: self.text.count(text) >= times)

    def see_gone(self, text):
        self._until(lambda: text not in self.screen)

    def type(self, text):
        data = text.encode()
        while data:
            data = data[os.write(self._child.child_fd, data) :]

    def enter(self, line):
        self.type(line + "\r")

    def press(self, *keys):
        self.type("".join(KEYS[key] for key in keys))

    def paste(self, text):
        self.type(f"\x1b[200~{text}\x1b[201~")

    def send_signal(self, number):
        self._child.kill(number)

    def wait(self):
        """The exit code, once all of the output has been read."""
        self._until(lambda: not self._reader.is_alive() and not self._child.isalive())
        return self._child.exitstatus

    def _until(self, condition):
        try:
            return wait_until(condition)
        except AssertionError:
            raise AssertionError(f"It never came. The terminal shows:\n{self.text}") from None

    def _read(self):
        decoder = codecs.getincrementaldecoder("utf-8")()
        with suppress(OSError):  # how Linux tells that the other end has closed
            while data := os.read(self._child.child_fd, 65_536):
                output = decoder.decode(data)
                with self._lock:
                    self.output += output
                    self._emulator.feed(output)
