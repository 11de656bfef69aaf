"""A stack of bands: where each one is, what is at a point, and the text between two places."""

from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from PySide6.QtGui import QColor, QPainter, QTextCharFormat

from inkset.desktop.text.bands import Band
from inkset.desktop.text.flow import Flow
from inkset.desktop.theme import Colors

_TOP, _BOTTOM = attrgetter("top"), attrgetter("bottom")
PARAGRAPH_GAP = 12


class Position(NamedTuple):
    """A place between characters, which stays true when the text grows or wraps anew."""

    band: int
    flow: int
    offset: int


START, END = Position(0, 0, 0), Position(1 << 60, 0, 0)


class Sheet:
    def __init__(self) -> None:
        self.bands: list[Band] = []
        self.height = 0
        self._shape: tuple[int, Colors] | None = None
        self._stale: int | None = None  # the first band to lay out again

    def add(self, band: Band) -> None:
        band.index = len(self.bands)
        self.bands.append(band)
        self.touch(band)

    def remove_from(self, index: int) -> None:
        del self.bands[index:]
        self._stale = min(index, index if self._stale is None else self._stale)

    def touch(self, band: Band) -> None:
        """Say that a band was edited."""
        if self._stale is None or band.index < self._stale:
            self._stale = band.index

    def lay_out(self, width: int, colors: Colors) -> int | None:
        """Follow the edits, and return the height from which the drawing has changed, if it has."""
        reshaped = (width, colors) != self._shape
        first, self._stale, self._shape = 0 if reshaped else self._stale, None, (width, colors)
        if first is None:
            return None
        y = changed = self.bands[first - 1].bottom if first else 0
        for band in self.bands[first:]:
            top = y + band.gap if y else 0
            unchanged = band.lay_out(width, colors)
            if band.index == first and band.top == top and unchanged and not reshaped:
                changed = top + unchanged
            band.top = top
            y = band.bottom
        self.height = y
        return changed

    def paint(
        self, painter: QPainter, visible: range, colors: Colors, start: Position, end: Position
    ) -> None:
        """Draw the bands that can be seen, with what is between two positions selected."""
        highlight = QTextCharFormat()
        highlight.setBackground(QColor(colors.selection))
        # A list marker can hang from a band of no height into the bands below it.
        first = bisect_right(self.bands, visible.start - 32, key=_BOTTOM)
        for band in self.bands[first : bisect_right(self.bands, visible.stop, key=_TOP) + 1]:
            band.paint(painter, visible, colors)
            for flow, selected in _ranges(band, start, end):
                painter.setPen(QColor(getattr(colors, flow.ink)))
                flow.paint(painter, band.top + flow.y, visible, selected, highlight)

    def band_at(self, y: float) -> Band | None:
        """The band at a height, or else the one above it."""
        return self.bands[max(bisect_right(self.bands, y, key=_TOP) - 1, 0)] if self.bands else None

    def position_at(self, x: float, y: float) -> Position:
        band = self.band_at(y)
        if band is None or not band.flows:
            return Position(band.index, 0, 0) if band else START
        index = max(bisect_right(band.flows, x, key=attrgetter("x")) - 1, 0)
        flow = band.flows[index]
        return Position(band.index, index, flow.offset_at(x - flow.x, y - band.top - flow.y))

    def flow_at(self, position: Position) -> Flow | None:
        flows = self.bands[position.band].flows if position.band < len(self.bands) else []
        return flows[position.flow] if position.flow < len(flows) else None

    def text(self, start: Position = START, end: Position = END) -> str:
        """As it reads: with list markers, and a tab between cells."""
        pieces = []
        for band in self.bands[start.band : end.band + 1]:
            if band.index > start.band:
                pieces.append("\n\n" if band.gap >= PARAGRAPH_GAP else "\n")
            if band.marker and start <= (band.index, 0, 0) < end and start.band != end.band:
                pieces.append(band.marker + " ")
            cells = (
                flow.spans.text(selected.start, selected.stop)
                for index, (flow, selected) in enumerate(_ranges(band, start, end))
                if start[:2] <= (band.index, index) <= end[:2]
            )
            text = "\t".join(cells)
            pieces.append(text.removesuffix("\n") if band is not self.bands[-1] else text)
        return "".join(pieces)


def _ranges(band: Band, start: Position, end: Position) -> Iterator[tuple[Flow, range]]:
    """Each flow of a band, with the part of it that is between two positions."""
    for index, flow in enumerate(band.flows):
        here = (band.index, index)
        if start[:2] <= here <= end[:2]:
            low = start.offset if here == start[:2] else 0
            yield flow, range(low, end.offset if here == end[:2] else flow.spans.length)
        else:
            yield flow, range(0)
