"""Edits the tree and records each edit as a change."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import count

from inkset.display.markdown.changes import (
    Added,
    Change,
    Closed,
    Extended,
    Loosened,
    Removed,
    Retracted,
    Revised,
    Settled,
)
from inkset.display.markdown.tree import Block, Code, Container, Document, Leaf, List, Run, Text

# Growing a string copies it, so a run that could grow for ever would not cost the same throughout.
LONGEST_RUN = 4096


class Editor:
    def __init__(self) -> None:
        self.document = Document()
        self._changes: list[Change] = []
        self._ids = count(1)
        # Of the leaf being written: how many runs are done with, and the settled start of the next.
        self._done = 0
        self._stub: list[Run] = []

    def take_changes(self) -> list[Change]:
        changes, self._changes = self._changes, []
        return changes

    def add(self, block: Block, parent: Container) -> None:
        block.id, block.parent = next(self._ids), parent
        parent.children.append(block)
        self._done, self._stub = 0, []
        self._changes.append(Added(block))

    def remove(self, leaf: Leaf) -> None:
        assert leaf.parent is not None
        leaf.parent.children.pop()
        self._changes.append(Removed(leaf))

    def close(self, block: Block) -> None:
        block.closed = True
        self._changes.append(Closed(block))

    def loosen(self, block: List) -> None:
        if not block.loose:
            block.loose = True
            self._changes.append(Loosened(block))

    def revise(self, leaf: Leaf, runs: Iterable[Run]) -> None:
        packed = _pack(runs)
        if packed != leaf.runs:
            leaf.runs = packed
            self._changes.append(Revised(leaf))

    def write(self, leaf: Leaf, settled: Sequence[Run], tail: Sequence[Run] = ()) -> None:
        """Replace the last leaf's tail with newly settled runs and a new tail."""
        fixed = _pack([*self._stub, *settled], isinstance(leaf, Code)) if settled else self._stub
        runs = _pack([*fixed, *tail]) if tail else fixed
        self._record_difference(leaf, leaf.runs[self._done :], runs)
        leaf.runs[self._done :] = runs
        leaf.tail = tuple(tail)
        if settled:
            self._done += len(fixed) - 1
            self._stub = fixed[-1:]
            self._changes.append(Settled(leaf, tuple(settled)))

    def _record_difference(self, leaf: Leaf, old: list[Run], new: list[Run]) -> None:
        same, shortest = 0, min(len(old), len(new))
        while same < shortest and old[same] == new[same]:
            same += 1
        cut = grown = ""
        if same < shortest:
            was, now = old[same], new[same]
            if isinstance(was, Text) and isinstance(now, Text) and (kept := _shared(was, now)):
                cut, grown = was.text[kept:], now.text[kept:]
                same += 1
        if cut or same < len(old):
            self._changes.append(Retracted(leaf, cut, tuple(old[same:])))
        if grown or same < len(new):
            self._changes.append(Extended(leaf, grown, tuple(new[same:])))


def _shared(was: Text, now: Text) -> int:
    """How many characters at the start can stay."""
    old, new = was.text, now.text
    if not _alike(was, now):
        return 0
    if new.startswith(old):
        return len(old)
    return bisect_left(range(len(old)), True, key=lambda end: not new.startswith(old[: end + 1]))


def _alike(one: Text, other: Text) -> bool:
    return one.style is other.style and one.link == other.link


def _pack(runs: Iterable[Run], by_line: bool = False) -> list[Run]:
    """The one way to divide this content into runs, however it arrived."""
    packed: list[Run] = []
    for run in runs:
        if isinstance(run, Text):
            last = packed[-1] if packed else None
            if isinstance(last, Text) and _alike(last, run) and not (by_line and "\n" in last.text):
                packed.pop()
                run = Text(last.text + run.text, run.style, run.link)
            if len(run.text) > LONGEST_RUN:
                packed += (
                    Text(run.text[start : start + LONGEST_RUN], run.style, run.link)
                    for start in range(0, len(run.text), LONGEST_RUN)
                )
                continue
        packed.append(run)
    return packed
