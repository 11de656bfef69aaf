"""Writes a table's rows, cell by cell."""

import re

from inkset.display.markdown.context import Context
from inkset.display.markdown.prose import Prose
from inkset.display.markdown.tree import Align, Cell, Container, Row, Table

MOST_COLUMNS = 64
# Columns fit their cells, so they would move with every character of a cell drawn as it grows.
LONGEST_HELD_CELL = 40

_PIPE = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"(:?)-+(:?)")
_ALIGNS: dict[tuple[str, ...], Align] = {
    (":", ""): "left",
    (":", ":"): "center",
    ("", ":"): "right",
}


def read_aligns(header: str, line: str) -> tuple[Align, ...] | None:
    """The columns, if `line` is the rule under a table's `header`."""
    if not header or "|" not in line or line.strip("|:- \t"):
        return None
    rules = [_RULE.fullmatch(cell.strip(" \t")) for cell in _cells(line)]
    if not all(rules) or len(rules) != len(_cells(header)) or len(rules) > MOST_COLUMNS:
        return None
    return tuple(_ALIGNS.get(rule.groups()) for rule in rules if rule)


def _cells(line: str) -> list[str]:
    cells = _PIPE.split(line.strip(" \t").removeprefix("|"))
    return cells if cells[-1] or len(cells) == 1 else cells[:-1]


class TableWriter:
    def __init__(self, context: Context, aligns: tuple[Align, ...], parent: Container) -> None:
        self._context, self._table = context, Table(aligns=aligns)
        self._row: Row | None = None
        self._cell: Prose | None = None
        self._held: str | None = None  # None between two lines
        context.editor.add(self._table, parent)

    def write(self, text: str) -> None:
        text = text.removeprefix("|") if self._held is None else self._held + text
        *ended, rest = _PIPE.split(text, len(self._table.aligns))
        for content in ended:
            self._fill(content)
            self._end_cell()
        if self._cell is None and len(start := rest.lstrip(" \t")) <= LONGEST_HELD_CELL:
            self._held = start
        else:
            # A backslash at the end waits to see whether it escapes a pipe.
            self._held = "\\" if rest.endswith("\\") else ""
            self._fill(rest.removesuffix("\\"))

    def end_line(self) -> None:
        if self._held is not None:
            self._fill(self._held)
            while self._end_cell():
                pass
            self._context.editor.close(self._open_row())
            self._row = self._held = None

    def show(self) -> None:
        if self._cell:
            self._cell.show()

    def close(self) -> None:
        self.end_line()
        self._context.editor.close(self._table)

    def _open_row(self) -> Row:
        if self._row is None:
            self._row = Row(header=not self._table.children)
            self._context.editor.add(self._row, self._table)
        return self._row

    def _open_cell(self) -> Prose | None:
        """The cell being written, or None once the row is full."""
        row, aligns = self._open_row(), self._table.aligns
        if self._cell is None and len(row.children) < len(aligns):
            cell = Cell(header=row.header, align=aligns[len(row.children)])
            self._context.editor.add(cell, row)
            self._cell = Prose(self._context, cell, row)
        return self._cell

    def _fill(self, text: str) -> None:
        if self._cell is None:
            text = text.lstrip(" \t")
        if text and (cell := self._open_cell()):
            cell.write(text.replace("\\|", "|"))

    def _end_cell(self) -> bool:
        if cell := self._open_cell():
            cell.close()
        self._cell = None
        return cell is not None
