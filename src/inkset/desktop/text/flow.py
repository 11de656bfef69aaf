"""A paragraph, cell or listing of any length, laid out and painted a few lines at a time."""

from bisect import bisect_right
from collections.abc import Iterator
from math import ceil
from operator import attrgetter
from typing import NamedTuple
from unicodedata import bidirectional

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QPainter,
    QPainterPath,
    QTextCharFormat,
    QTextLayout,
    QTextLine,
    QTextOption,
)

from inkset.desktop.text import looks
from inkset.desktop.text.spans import LINE_BREAK, Span, Spans
from inkset.desktop.theme import Colors
from inkset.display.markdown import Align, Style

_CHUNK = 200  # a chunk ends with the line that passes this many units
_LONGEST_LINE = 400
_UNBOUNDED = 100_000
_ALIGNMENTS = {
    "left": Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute,
    "center": Qt.AlignmentFlag.AlignHCenter,
    "right": Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignAbsolute,
}
_TOP = attrgetter("top")


class _Chunk(NamedTuple):
    layout: QTextLayout
    start: int
    end: int
    top: int
    bottom: int
    pads: list[QRectF]  # behind its inline code


class Flow:
    def __init__(self, face: looks.Face, ink: str = "text", align: Align = None) -> None:
        self.spans = Spans()
        self.face, self.ink, self.align = face, ink, align
        self.x = self.y = self.width = 0  # within its band
        self.right_to_left = False
        self._colors: Colors | None = None
        self._chunks: list[_Chunk] = []

    @property
    def height(self) -> int:
        return self._chunks[-1].bottom if self._chunks else 0

    def natural_width(self, colors: Colors) -> int:
        """What its first lines need in order not to wrap."""
        layout = self._chunk(0, 0, _UNBOUNDED, colors).layout
        widths = (layout.lineAt(line).naturalTextWidth() for line in range(layout.lineCount()))
        return ceil(max(widths)) + 1

    def lay_out(self, width: int, colors: Colors) -> int:
        """Follow the edits, and return the height above which nothing has changed."""
        chunks, edited = self._chunks, self.spans.edited
        if width != self.width or colors is not self._colors:
            self.width, self._colors, edited = width, colors, 0
        if edited is None:
            return self.height
        self.spans.edited = None
        if edited < _CHUNK and self._find_direction():
            edited = 0
        while chunks and chunks[-1].start > edited:
            chunks.pop()
        if chunks:
            stale = chunks.pop()
            # An edit in a chunk's first line can move a word up into the chunk before it.
            if chunks and edited <= stale.start + stale.layout.lineAt(0).textLength():
                chunks.pop()
        unchanged = self.height
        while (start := chunks[-1].end if chunks else 0) < self.spans.length:
            chunks.append(self._chunk(start, self.height, width, colors))
        return unchanged

    def paint(
        self, painter: QPainter, y: int, visible: range, selected: range, format: QTextCharFormat
    ) -> None:
        """Draw the flow with its top at `y`, and its `selected` units in `format`."""
        for chunk in self._chunks_in(y, visible):
            start, end = max(selected.start, chunk.start), min(selected.stop, chunk.end)
            ranges = [_range(start - chunk.start, end - start, format)] if start < end else []
            corner = QPointF(self.x, y + chunk.top)
            if chunk.pads and self._colors:
                path = QPainterPath()
                path.setFillRule(Qt.FillRule.WindingFill)
                for pad in chunk.pads:
                    path.addRoundedRect(pad.translated(corner), 4, 4)
                painter.fillPath(path, QColor(self._colors.raised))
            chunk.layout.draw(painter, corner, ranges)

    def offset_at(self, x: float, y: float) -> int:
        """The place between characters that is nearest to a point of the flow."""
        if not 0 <= y < self.height:
            return 0 if y < 0 else self.spans.length
        chunk, line = self._line_at(y)
        return chunk.start + line.xToCursor(x)

    def span_at(self, x: float, y: float) -> Span | None:
        if 0 <= y < self.height:
            chunk, line = self._line_at(y)
            if line.naturalTextRect().left() <= x < line.naturalTextRect().right():
                at = chunk.start + line.xToCursor(x, QTextLine.CursorPosition.CursorOnCharacter)
                return next((span for _, span in self.spans.between(at, at + 1)), None)
        return None

    def _line_at(self, y: float) -> tuple[_Chunk, QTextLine]:
        chunk = self._chunks[bisect_right(self._chunks, y, key=_TOP) - 1]
        return chunk, chunk.layout.lineAt(int(y - chunk.top) // looks.line_height(self.face))

    def _chunks_in(self, y: int, visible: range) -> list[_Chunk]:
        first = max(bisect_right(self._chunks, visible.start - y, key=_TOP) - 1, 0)
        return self._chunks[first : bisect_right(self._chunks, visible.stop - y, key=_TOP)]

    def _find_direction(self) -> bool:
        """Take it from the first letter, and say whether it changed."""
        characters = (each for _, span in self.spans.between(0, _CHUNK) for each in span.text)
        strong = (kind for kind in map(bidirectional, characters) if kind in ("L", "R", "AL"))
        was, self.right_to_left = (
            self.right_to_left,
            not self.face.fixed and next(strong, "L") != "L",
        )
        return was != self.right_to_left

    def _chunk(self, start: int, top: int, width: int, colors: Colors) -> _Chunk:
        face = self.face
        pieces = list(self.spans.between(start, start + _CHUNK + _LONGEST_LINE))
        text = "".join(span.text for _, span in pieces)
        if (cut := text.find(LINE_BREAK, _CHUNK)) >= 0:
            text = text[: cut + 1]
        # PySide takes either of these for a byte order mark, and would drop it if it came first.
        text = text.replace("\ufeff", "\u2060").replace("\ufffe", "\ufffd")
        layout = QTextLayout(text, looks.font_of(face))
        layout.setCacheEnabled(True)
        layout.setTextOption(self._option())
        layout.setFormats(
            [
                _range(at, len(span.text), looks.character_format(span.look, face, colors))
                for at, span in pieces
                if span.look != looks.PLAIN and at < len(text)
            ]
        )
        taken = height = 0
        layout.beginLayout()
        while not height or taken < min(len(text), _CHUNK):
            line = layout.createLine()
            line.setLineWidth(width)
            line.setPosition(QPointF(0, height + looks.baseline(face) - line.ascent()))
            taken += line.textLength()
            height += looks.line_height(face)
        layout.endLayout()
        code = [(at, at + len(span.text)) for at, span in pieces if Style.CODE in span.look.style]
        pads = [pad for each in code if each[0] < taken for pad in _pads(layout, *each, face)]
        return _Chunk(layout, start, start + taken, top, top + height, pads)

    def _option(self) -> QTextOption:
        side = self.align or ("right" if self.right_to_left else "left")
        option = QTextOption(_ALIGNMENTS[side])
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTabStopDistance(4 * looks.metrics_of(self.face).averageCharWidth())
        direction = Qt.LayoutDirection
        option.setTextDirection(
            direction.RightToLeft if self.right_to_left else direction.LeftToRight
        )
        return option


def _pads(layout: QTextLayout, start: int, end: int, face: looks.Face) -> Iterator[QRectF]:
    """A box on each line, a little wider than the units from `start` to `end`."""
    step = looks.line_height(face)
    for number, line in enumerate(map(layout.lineAt, range(layout.lineCount()))):
        low, high = max(start, line.textStart()), min(end, line.textStart() + line.textLength())
        for run in line.glyphRuns(low, high - low) if low < high else ():
            box = run.boundingRect()
            yield QRectF(box.x() - 2, number * step + 2, box.width() + 4, step - 3)


def _range(start: int, length: int, format: QTextCharFormat) -> QTextLayout.FormatRange:
    styled = QTextLayout.FormatRange()
    styled.start, styled.length, styled.format = start, length, format
    return styled
