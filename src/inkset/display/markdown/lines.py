"""The start of a line: when its meaning is known, and a cursor that reads it by columns."""

import re

LONGEST_START = 2048

# Every start of a line whose blocks could still depend on what comes next.
UNDECIDED = re.compile(
    r"""(?: [ \t>*+\-_=\#|:] | [0-9]{1,9}[.)](?=[ \t]) )*+
        (?: [0-9]{0,9}[.)]?
          | `{1,2} | `{3,}+[^`]*
          | ~{1,2} | ~{3,}.*
          | \[ (?: [ xX] (?:\][ \t]*)? )?
        )\Z""",
    re.VERBOSE,
)


class Line:
    """A whole line, or, if not `complete`, enough of one to know its blocks."""

    def __init__(self, text: str, complete: bool) -> None:
        self.complete = complete
        self._column = 0
        self._point_at(text)

    @property
    def blank(self) -> bool:
        return self.complete and not self.content

    def skip_indent(self, columns: int) -> None:
        """Pass at most this much of the indent. Part of a tab leaves spaces behind."""
        rest, goal = self.rest, self._column + min(columns, self.indent)
        index = 0
        while self._column < goal:
            self._column += 4 - self._column % 4 if rest[index] == "\t" else 1
            index += 1
        overshoot, self._column = self._column - goal, goal
        self._point_at(" " * overshoot + rest[index:])

    def skip_mark(self, length: int) -> None:
        """Pass the indent and this much of the content."""
        self._column += self.indent + length
        self._point_at(self.content[length:])

    def _point_at(self, rest: str) -> None:
        self.rest = rest
        self.content = rest.lstrip(" \t")
        self.indent = len(rest) - len(self.content)
        if "\t" in (space := rest[: self.indent]):
            offset = self._column % 4
            self.indent = len((" " * offset + space).expandtabs(4)) - offset
