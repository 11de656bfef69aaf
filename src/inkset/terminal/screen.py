"""Prints settled rows once, and keeps a few live rows under them up to date."""

import os
from typing import NamedTuple, TextIO

from rich.color import ColorSystem
from rich.segment import Segment

from inkset.terminal.lines import Line, cropped, width_of, wrap
from inkset.terminal.printable import printable

# One frame is one write, which a terminal that knows mode 2026 also shows as one. Wrapping is off
# meanwhile, so that a character whose width it measures otherwise can't shift the rows.
_BEGIN, _END = "\x1b[?2026h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?2026l"
_SHOW_CURSOR, _ERASE_RIGHT, _ERASE_BELOW = "\x1b[?25h", "\x1b[K", "\x1b[J"
_WIDEST = 110  # longer rows are hard to read
_UNBOUNDED = os.terminal_size((10_000, 1))


class Cursor(NamedTuple):
    rows_from_end: int
    column: int


def can_redraw(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


class Screen:
    """Where rows can't be redrawn, as in a pipe, it writes the settled ones, with no styles."""

    def __init__(self, stream: TextIO, *, live: bool = True) -> None:
        self.live = live and can_redraw(stream)
        self._stream = stream
        self._coloured = not os.environ.get("NO_COLOR")
        self._size = self._measure()
        self._rows: list[Line] = []
        self._cursor = (0, 0)  # its row among the live ones, and its column

    @property
    def width(self) -> int:
        columns = self._measure().columns - 1
        return max(min(columns, _WIDEST), 8) if self._stream.isatty() else columns

    def paint(self, settled: list[Line], live: list[Line], cursor: Cursor | None = None) -> None:
        """Without a `cursor`, it hides in the first live row, which no resizing can misplace."""
        if not self.live:
            self.write("".join(_text_of(row).rstrip() + "\n" for row in settled))
            return
        size = self._measure()
        room = size.columns - 1
        settled = [part for row in settled for part in _folded(row, room)]
        live = [cropped(row, room) for row in live[-max(size.lines - 1, 1) :]] or [[]]
        out = [_BEGIN, self._rewind(size), self._overwrite(settled + live)]
        row = max(len(live) - 1 - cursor.rows_from_end, 0) if cursor else 0
        out.append(_up(len(live) - 1 - row))
        if cursor:
            out.append(f"\x1b[{cursor.column + 1}G{_SHOW_CURSOR}")
        self._rows, self._cursor = live, (row, cursor.column if cursor else 0)
        self.write("".join(out) + _END)

    def release(self) -> None:
        """Erase the live rows, and leave the cursor where the next program expects it."""
        self.paint([], [], Cursor(0, 0))

    def clear(self) -> None:
        self._rows, self._cursor = [], (0, 0)
        self.write("\x1b[H\x1b[2J")

    def write(self, output: str) -> None:
        self._stream.write(output)
        self._stream.flush()

    def _measure(self) -> os.terminal_size:
        if not self._stream.isatty():
            return _UNBOUNDED
        columns, lines = os.get_terminal_size(self._stream.fileno())
        return os.terminal_size((columns or 80, lines or 24))

    def _rewind(self, size: os.terminal_size) -> str:
        """Go to the first live row."""
        row, column = self._cursor
        if size == self._size:
            return _up(row)
        # The terminal has wrapped the rows that no longer fit, and may have dropped the last ones.
        above = sum(len(_folded(line, size.columns)) for line in self._rows[:row])
        self._size, self._rows = size, []
        # Not from the first column: in the screen's corner, tmux would save what it erases.
        return f"{_up(above + column // size.columns)}{_ERASE_RIGHT} {_ERASE_BELOW}\r"

    def _overwrite(self, rows: list[Line]) -> str:
        old = self._rows
        out = "\r\n".join(
            "" if index < len(old) and old[index] == row else self._styled(row) + _ERASE_RIGHT
            for index, row in enumerate(rows)
        )
        return f"{out}\r\n{_ERASE_BELOW}{_up(1)}" if len(old) > len(rows) else out

    def _styled(self, row: Line) -> str:
        out = []
        for text, style, _ in row:
            text = _safe(text)
            if style:
                style = style if self._coloured else style.without_color
                text = style.render(text, color_system=ColorSystem.STANDARD)
            out.append(text)
        return "".join(out)


def _safe(text: str) -> str:
    return printable(text).replace("\n", " ")


def _text_of(row: list[Segment]) -> str:
    return _safe("".join(segment.text for segment in row))


def _folded(row: Line, width: int) -> list[Line]:
    return [row] if width_of(row) <= width else wrap(row, width, words=False)


def _up(rows: int) -> str:
    return f"\r\x1b[{rows}A" if rows else "\r"
