"""A table as one band for each row, with columns that they share."""

from PySide6.QtGui import QColor, QPainter

from inkset.desktop.text import looks
from inkset.desktop.text.bands import Band, Place
from inkset.desktop.theme import Colors
from inkset.display.columns import shared_widths

_ACROSS, _DOWN = 10, 6
# A wider column moves every row, so a growing table stops listening early.
_ROWS_THAT_COUNT, _ROWS_THAT_COUNT_AT_THE_END = 8, 200


class Columns:
    def __init__(self, count: int) -> None:
        self.rows: list[RowBand] = []
        self._needs = [4 * _ACROSS] * count
        self._measured = 0

    def measure(self, colors: Colors, *, complete: bool) -> bool:
        """Take in the rows that have been finished, and say whether a column changed."""
        limit = _ROWS_THAT_COUNT_AT_THE_END if complete else _ROWS_THAT_COUNT
        rows, needs = self.rows[self._measured : limit], list(self._needs)
        self._measured += len(rows)
        for row in rows:
            for column, cell in enumerate(row.flows):
                needs[column] = max(needs[column], cell.natural_width(colors) + 2 * _ACROSS)
        changed, self._needs = needs != self._needs, needs
        return changed

    def widths(self, room: int) -> list[int]:
        needs, total = self._needs, sum(self._needs)
        if total <= room:
            return [need * room // total for need in needs]
        return shared_widths(needs, room)


class RowBand(Band):
    def __init__(self, place: Place, columns: Columns) -> None:
        super().__init__(place)
        self._columns = columns
        columns.rows.append(self)

    def paint(self, painter: QPainter, visible: range, colors: Colors) -> None:
        super().paint(painter, visible, colors)
        left = self.place.indent
        if self is self._columns.rows[0]:
            painter.fillRect(left, self.top, self.width, self.height, QColor(colors.card))
        painter.fillRect(left, self.bottom - 1, self.width, 1, QColor(colors.line))

    def _fit(self, width: int, colors: Colors) -> tuple[int, int]:
        x, height = self.place.indent, looks.line_height(looks.SMALL)
        for cell, room in zip(self.flows, self._columns.widths(width), strict=False):
            padding = min(_ACROSS, room // 6)
            cell.x, cell.y = x + padding, _DOWN
            cell.lay_out(max(room - 2 * padding, 1), colors)
            x, height = x + room, max(height, cell.height)
        return height + 2 * _DOWN + 1, 0
