"""The horizontal strips that a text is stacked from: prose, code and rules."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from inkset.desktop.text import looks
from inkset.desktop.text.flow import Flow
from inkset.desktop.text.spans import Span
from inkset.desktop.theme import Colors
from inkset.display.markdown import highlight

_TOKEN_INKS = {"plain": "", "inserted": "good", "deleted": "bad"}
_PADDING, _CAPTION_HEIGHT, _RADIUS = 14, 32, 10


class Place(NamedTuple):
    """Where a band stands among the lists and quotes around it."""

    indent: int = 0
    bars: tuple[int, ...] = ()  # the x of each quote's bar, outermost first


class Band:
    def __init__(self, place: Place | None = None, flows: Sequence[Flow] = ()) -> None:
        self.place = place or Place()
        self.flows = list(flows)
        self.gap = 0  # above it
        self.continued_bars = 0  # how many of its bars also cross that gap
        self.marker = ""  # of the list item that it starts
        self.index = self.top = self.height = self.width = 0

    @property
    def bottom(self) -> int:
        return self.top + self.height

    def lay_out(self, width: int, colors: Colors) -> int:
        """Set `height`, and return the height above which nothing has changed."""
        self.width = width
        self.height, unchanged = self._fit(max(width - self.place.indent, 4), colors)
        return unchanged

    def paint(self, painter: QPainter, visible: range, colors: Colors) -> None:
        """Draw all but its flows."""
        for depth, x in enumerate(self.place.bars):
            above = self.gap if depth < self.continued_bars else 0
            left = self.width - x - 3 if self._mirrored else x
            painter.fillRect(left, self.top - above, 3, self.height + above, QColor(colors.line))
        if self.marker:
            self._paint_marker(painter, colors)

    @property
    def _mirrored(self) -> bool:
        return len(self.flows) == 1 and self.flows[0].right_to_left

    def _fit(self, width: int, colors: Colors) -> tuple[int, int]:
        """Lay out the content: its height, and how much of that is as it was."""
        flow = self.flows[0]
        unchanged = flow.lay_out(width, colors)
        flow.x = 0 if self._mirrored else self.place.indent
        return flow.height, unchanged

    def _paint_marker(self, painter: QPainter, colors: Colors) -> None:
        face, indent = self.flows[0].face, self.place.indent
        width = looks.metrics_of(face).horizontalAdvance(self.marker)
        x = self.width - indent + 8 if self._mirrored else indent - 8 - width
        painter.setFont(looks.font_of(face))
        painter.setPen(QColor(colors.muted))
        painter.drawText(QPointF(x, self.top + looks.baseline(face)), self.marker)


class RuleBand(Band):
    def paint(self, painter: QPainter, visible: range, colors: Colors) -> None:
        super().paint(painter, visible, colors)
        painter.fillRect(self.place.indent, self.top + 6, self.width, 1, QColor(colors.line))

    def _fit(self, width: int, colors: Colors) -> tuple[int, int]:
        return 13, 0


class CodeBand(Band):
    """A listing in a box, under its caption and a copy button."""

    def __init__(self, caption: str, place: Place | None = None) -> None:
        super().__init__(place, [Flow(looks.CODE)])
        self.caption = caption
        self.copied = False

    @property
    def copy_button(self) -> QRect:
        width = ceil(looks.metrics_of(looks.CAPTION).horizontalAdvance("Copied")) + 2 * _PADDING
        return QRect(self.width - width, self.top, width, _CAPTION_HEIGHT)

    def paint(self, painter: QPainter, visible: range, colors: Colors) -> None:
        super().paint(painter, visible, colors)
        left, width = self.place.indent, self.width - self.place.indent
        # Only the part of the box that can be seen, since it may be a mile high.
        top = max(self.top, visible.start - 2 * _RADIUS)
        bottom = min(self.bottom, visible.stop + 2 * _RADIUS)
        painter.setPen(QColor(colors.line))
        painter.setBrush(QColor(colors.card))
        box = QRectF(left + 0.5, top + 0.5, width - 1, bottom - top - 1)
        painter.drawRoundedRect(box, _RADIUS, _RADIUS)
        if visible.start <= self.top + _CAPTION_HEIGHT:
            painter.fillRect(left, self.top + _CAPTION_HEIGHT, width, 1, QColor(colors.line))
            self._paint_caption(painter, colors)

    def _paint_caption(self, painter: QPainter, colors: Colors) -> None:
        button, middle = self.copy_button, Qt.AlignmentFlag.AlignVCenter
        left = self.place.indent + _PADDING
        room = QRect(left, self.top, button.left() - left, _CAPTION_HEIGHT)
        painter.setFont(looks.font_of(looks.CAPTION))
        painter.setPen(QColor(colors.muted))
        painter.drawText(room, middle | Qt.TextFlag.TextSingleLine, self.caption)
        label = "Copied" if self.copied else "Copy"
        painter.drawText(
            button.adjusted(0, 0, -_PADDING, 0), middle | Qt.AlignmentFlag.AlignRight, label
        )

    def _fit(self, width: int, colors: Colors) -> tuple[int, int]:
        flow = self.flows[0]
        flow.x, flow.y = self.place.indent + _PADDING, _CAPTION_HEIGHT + 10
        unchanged = flow.lay_out(max(width - 2 * _PADDING, 20), colors)
        return flow.y + flow.height + 12, unchanged and flow.y + unchanged


def color_code(flow: Flow, code: str, language: str) -> None:
    """Replace a finished listing with its tokens, which spell the same text."""
    lines = highlight(code, language)
    if any(token.kind != "plain" for line in lines for token in line):
        flow.spans.clear()
        for number, line in enumerate(lines):
            if number:
                flow.spans.add(Span("\n"))
            for text, kind in line:
                flow.spans.add(Span(text, looks.Look(ink=_TOKEN_INKS.get(kind, kind))))
