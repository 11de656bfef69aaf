"""Rows of styled text, and the ways to fit text into them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style

from inkset.display.labels import Tone
from inkset.terminal.printable import one_line, printable
from inkset.terminal.theme import ACCENT, FAINT, LINK, MARKS, PLAIN, TONES

Line: TypeAlias = list[Segment]

_UNSPACED = "\u3000-\u9fff\uf900-\ufaff\uff00-\uffef"  # scripts that may break at any character
_LAST_SEAM = re.compile(
    rf".*\S(?:(?= )|(?<=[{_UNSPACED}])(?=[^、。，．！？：；）」』\u3099\u309a]))"
)
_ADDRESS = re.compile(r"(https?://|mailto:)[!-~]{1,2000}")
_CHARACTERS_PER_CELL = 8  # at most, in any real text: marks and joiners take no room


class Drawing(NamedTuple):
    """Rows that are final, which are handed over once, and rows that may still change."""

    settled: list[Line]
    live: list[Line]


def span(text: str, style: Style = PLAIN) -> Segment:
    return Segment(printable(text), style)


def label(text: str, style: Style = PLAIN) -> Segment:
    return Segment(one_line(text), style)


def mark(tone: Tone) -> Segment:
    return Segment(MARKS[tone] + " ", TONES[tone])


def bar(fraction: float, cells: int) -> Line:
    full = round(cells * max(0.0, min(fraction, 1.0)))
    return [Segment("━" * full, ACCENT), Segment("─" * (cells - full), FAINT)]


def linked(style: Style, url: str) -> Style:
    return style + Style(link=url) if _ADDRESS.fullmatch(url) else style


def address(url: str) -> Segment:
    return label(url, linked(LINK, url))


def width_of(line: Line) -> int:
    return sum(cell_len(segment.text) for segment in line)


def wrap(line: Line, width: int, *, words: bool = True) -> list[Line]:
    """Rows of at most `width` cells: broken between words, or else wherever a row is full."""
    text = "".join(segment.text for segment in line)
    return list(_slices(line, _rows(text, max(width, 2), words)))


def hanging(first: Segment, line: Line, width: int, *, words: bool = True) -> list[Line]:
    """Wrapped rows beside a marker."""
    indent = cell_len(first.text)
    rows = wrap(line, width - indent, words=words)
    return prefixed(rows, [Segment(" " * indent)], [first])


def prefixed(rows: Iterable[Line], prefix: Line, first: Line | None = None) -> list[Line]:
    return [(prefix if index or first is None else first) + row for index, row in enumerate(rows)]


def cropped(line: Line, width: int) -> Line:
    if width_of(line) <= width:
        return line
    return [*wrap(line, width - 1, words=False)[0], Segment("…", FAINT)]


def _rows(text: str, width: int, words: bool) -> Iterator[tuple[int, int]]:
    start = 0
    while True:
        window = text[start : start + width + 1]
        fits = width
        if not window.isascii():
            window = text[start : start + _CHARACTERS_PER_CELL * width + 1]
            row = window[: _CHARACTERS_PER_CELL * width].partition("\n")[0]
            # Characters that take no room give no row at all.
            fits = len(next(iter(chop_cells(row, width)), row))
        if (newline := window.find("\n", 0, fits + 1)) >= 0:
            yield start, start + newline
            start += newline + 1
        elif len(window) <= fits:
            yield start, len(text)
            return
        else:
            seam = _LAST_SEAM.match(window, 0, fits + 1) if words else None
            end = start + (seam.end() if seam else max(fits, 1))
            yield start, end
            start = end + (words and text[end] == " ")


def _slices(line: Line, ranges: Iterable[tuple[int, int]]) -> Iterator[Line]:
    index = offset = 0  # the segment that the next row starts in, and where that starts
    for start, end in ranges:
        row: Line = []
        while index < len(line):
            text, style, _ = line[index]
            if piece := text[max(start - offset, 0) : end - offset]:
                row.append(Segment(piece, style))
            if offset + len(text) > end:
                break
            index, offset = index + 1, offset + len(text)
        yield row
