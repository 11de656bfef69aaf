"""Settles a growing paragraph, heading or cell piece by piece, so that only its tail is read."""

import re

from inkset.display.markdown.context import BLOCK_WORK, FORMULA_WORK, Context
from inkset.display.markdown.emphasis import CJK
from inkset.display.markdown.inline import Inline
from inkset.display.markdown.tree import Container, Leaf, Math, Run, Text

FIRST_CUT = 400
STEP = 256
LONGEST_TAIL = 2048
# A tail that costs more than this to read is read less often, in proportion.
_CROWDED = 160

# Places where neither side needs to know the other: before a word, or inside unspaced CJK text.
_LAST_SEAM = re.compile(rf".*(?:(?<=[ \n])(?=\S)|(?<={CJK})(?={CJK}))", re.S)


class Prose:
    """A leaf's source. It joins the tree when it first has something to show.

    Cuts are tried at lengths that depend on the text alone, never on how it was split into
    feeds. So streamed equals whole, even where a cut has to be forced.
    """

    def __init__(self, context: Context, leaf: Leaf, parent: Container) -> None:
        self.context, self.leaf, self.parent = context, leaf, parent
        self.tail = ""
        self.pieces: list[str] = []
        self._missing: set[str] = set()
        self._next_cut = FIRST_CUT + 1
        self._next_show = 0
        context.work += BLOCK_WORK

    def write(self, text: str) -> None:
        start = 0
        while len(text) - start >= (room := self._next_cut - len(self.tail)):
            self.tail += text[start : start + room]
            start += room
            self._cut()
            self._next_cut = min(max(len(self.tail) + STEP, len(self.tail) * 3 // 2), LONGEST_TAIL)
        self.tail += text[start:]

    def end_line(self) -> None:
        pass

    def show(self) -> None:
        if len(self.tail) < self._next_show:
            return
        reading = self._read(self.visible_tail(), growing=True)
        self._next_show = len(self.tail) + 1 + max(reading.work - _CROWDED, 0) // 2
        runs = reading.runs()
        # Space at the end may yet be trimmed, or become a line break.
        while runs and isinstance(last := runs[-1], Text) and last.text[-1] in " \t\n":
            text = last.text.rstrip(" \t\n")
            runs[-1:] = [Text(text, last.style, last.link)] if text else []
        self._draw([], runs)

    def close(self) -> None:
        self.tail = self.tail.rstrip(" \t")
        self._settle(len(self.tail))
        if self.leaf.parent:
            self.context.editor.close(self.leaf)
            if self._missing:
                self.context.revisions.append(self._revise)

    def _revise(self) -> None:
        """Read it all again if a label that it used has since been defined."""
        defined = any(label in self.context.definitions for label in self._missing)
        if defined and not self.context.exhausted:
            runs = (run for piece in self.pieces for run in self._read(piece).runs())
            self.context.editor.revise(self.leaf, runs)

    def visible_tail(self) -> str:
        return self.tail

    def cuttable(self) -> int:
        """How much of the tail the block structure no longer needs."""
        return len(self.tail)

    def _read(self, source: str, growing: bool = False) -> Inline:
        return Inline(source, self.context.definitions, growing, self.context.exhausted)

    def _cut(self) -> None:
        limit = self.cuttable()
        self._next_show = 0
        reading = self._read(self.tail, growing=True)
        self.context.work += reading.work
        seam = self._last_seam(reading, min(limit, reading.decided))
        half = LONGEST_TAIL // 2
        if len(self.tail) >= LONGEST_TAIL and seam < STEP:
            # Give up on the oldest open marks.
            seam = self._last_seam(self._read(self.tail), half) or half
        if seam:
            self._settle(seam)

    def _last_seam(self, reading: Inline, limit: int) -> int:
        end = limit
        for start, stop in [*sorted(reading.spans, key=lambda span: -span[1]), (0, 0)]:
            if stop <= end and (seam := _LAST_SEAM.match(self.tail, stop, end + 1)):
                return seam.end()
            end = min(end, start)
        return 0

    def _settle(self, length: int) -> None:
        piece, self.tail = self.tail[:length], self.tail[length:]
        reading = self._read(piece)
        self.pieces.append(piece)
        self._missing |= reading.missing
        runs = reading.runs()
        formulas = sum(isinstance(run, Math) for run in runs)
        self.context.work += reading.work + FORMULA_WORK * formulas
        self._draw(runs, [])

    def _draw(self, settled: list[Run], tail: list[Run]) -> None:
        if not self.leaf.parent and (settled or tail):
            self.context.editor.add(self.leaf, self.parent)
        if self.leaf.parent:
            self.context.editor.write(self.leaf, settled, tail)
