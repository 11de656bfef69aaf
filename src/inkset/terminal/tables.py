"""Tables as rows. The first rows decide the columns' widths, and later ones wrap to fit them."""

from dataclasses import dataclass, field
from itertools import zip_longest

from rich.segment import Segment

from inkset.display import markdown as md
from inkset.display.columns import shared_widths
from inkset.terminal import theme
from inkset.terminal.lines import Drawing, Line, width_of, wrap
from inkset.terminal.prose import segments

_SAMPLE = 16  # rows
_GAP = 3
_NARROWEST = 6
_LONGEST_LIVE_CELL = 2000


@dataclass
class _Row:
    cells: list[Line] = field(default_factory=list)
    needs: list[int] = field(default_factory=list)
    drawn: tuple[list[int], list[Line]] | None = None


class TableView:
    def __init__(self, table: md.Table) -> None:
        self._table = table
        self._sample: list[_Row] = []  # the first closed rows
        self._printed = 0

    def draw(self, width: int) -> Drawing:
        table = self._table
        rows = [row for row in table.children[self._printed :] if isinstance(row, md.Row)]
        closed = sum(row.closed for row in rows)
        if not self._printed:
            self._sample += map(_read, rows[len(self._sample) : min(closed, _SAMPLE)])
        held = [] if self._printed else self._sample
        read = held + [_read(row) for row in rows[len(held) :]]
        long = len(self._sample) == _SAMPLE
        widths = _widths(self._sample if long else read, len(table.aligns), width, roomy=long)
        drawn = [
            self._drawn(row, widths, width, header=not self._printed and not index)
            for index, row in enumerate(read)
        ]
        final = closed if long or table.closed else 0
        self._printed += final
        return Drawing(_joined(drawn[:final]), _joined(drawn[final:]))

    def _drawn(self, row: _Row, widths: list[int], width: int, header: bool) -> list[Line]:
        if not widths:
            return [] if header and len(self._table.children) > 1 else self._record(row, width)
        if row.drawn is None or row.drawn[0] != widths:
            row.drawn = widths, _side_by_side(row.cells, widths, self._table.aligns)
        rule = (" " * _GAP).join("─" * each for each in widths)
        return row.drawn[1] + ([[Segment(rule, theme.FAINT)]] if header else [])

    def _record(self, row: _Row, width: int) -> list[Line]:
        """Where the columns don't fit, each cell has a row, under its column's name."""
        names = self._sample[0].cells if self._sample else row.cells
        pairs = (
            [*name, Segment(": "), *cell] for name, cell in zip(names, row.cells, strict=False)
        )
        rule: Line = [Segment("─" * min(width, 12), theme.FAINT)]
        return [rule, *_joined([wrap(pair, width) for pair in pairs])]


def _read(row: md.Row) -> _Row:
    style = theme.STRONG if row.header else theme.PLAIN
    cells = [segments(_shown(cell), style) for cell in row.children if isinstance(cell, md.Cell)]
    return _Row(cells, [width_of(cell) for cell in cells])


def _shown(cell: md.Cell) -> list[md.Run]:
    """A cell that grows without end is shown by its start, until it closes."""
    if cell.closed:
        return cell.runs
    runs, room = [], _LONGEST_LIVE_CELL
    for run in cell.runs:
        runs.append(
            md.Text(run.text[:room], run.style, run.link) if isinstance(run, md.Text) else run
        )
        if (room := room - len(getattr(run, "text", " "))) <= 0:
            break
    return runs


def _widths(rows: list[_Row], columns: int, width: int, *, roomy: bool) -> list[int]:
    """Empty if the columns can't fit."""
    needs = [
        max(each) for each in zip_longest([1] * columns, *(r.needs for r in rows), fillvalue=0)
    ]
    room = width - _GAP * (columns - 1)
    if sum(min(need, _NARROWEST) for need in needs) > room:
        return []
    if roomy and (spare := room - sum(needs)) > 0:  # for the rows to come
        needs = [need + min(need // 2 + 2, spare * need // sum(needs)) for need in needs]
    return shared_widths(needs, room)


def _side_by_side(cells: list[Line], widths: list[int], aligns: tuple[md.Align, ...]) -> list[Line]:
    columns = [wrap(cell, width) for cell, width in zip(cells, widths, strict=False)]
    rows = []
    for pieces in zip_longest(*columns):
        row: Line = []
        owed = 0
        for piece, width, align in zip(pieces, widths, aligns, strict=False):
            spare = width - width_of(piece or [])
            before = spare if align == "right" else spare // 2 if align == "center" else 0
            if piece:
                row += [Segment(" " * (owed + before)), *piece]
                owed = spare - before + _GAP
            else:
                owed += width + _GAP
        rows.append(row)
    return rows


def _joined(groups: list[list[Line]]) -> list[Line]:
    return [line for group in groups for line in group]
