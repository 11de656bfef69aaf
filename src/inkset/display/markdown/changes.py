"""What `MarkdownStream` tells a painter.

Apply the changes in order. They happen at the end of the document, like typing: a block is added
as the last thing in it, and only the last leaf is edited. The one exception is `Revised`.

`change.block` is the live block, so its `children`, `runs`, `tail`, `closed` and `loose` are as
they stand after the whole batch; its other fields never change. Take content from the changes, or
else ignore the batch and draw `stream.document`.

A painter that edits in place can ignore `Settled`. One that prints once can ignore `Extended` and
`Retracted`: it prints what `Settled` brings, and redraws the last leaf's `tail`.
"""

from typing import TypeAlias

from msgspec import Struct

from inkset.display.markdown.tree import Block, Leaf, List, Run


class Added(Struct, frozen=True):
    """An empty block is now the last child of `block.parent`. Its content follows."""

    block: Block


class Extended(Struct, frozen=True):
    """Append `text`, if any, to the leaf's last run, which is then a `Text`. Then add `runs`."""

    block: Leaf
    text: str
    runs: tuple[Run, ...]


class Retracted(Struct, frozen=True):
    """Drop `runs`, the leaf's last ones. Then cut `text`, if any, off the `Text` that is last.

    Settled content is never retracted, and no run is left empty.
    """

    block: Leaf
    text: str
    runs: tuple[Run, ...]


class Removed(Struct, frozen=True):
    """The last paragraph, none of it settled, is gone: it was a heading or a table's header."""

    block: Leaf


class Settled(Struct, frozen=True):
    """This much more of the leaf, already drawn by `Extended`, is final.

    A leaf's `Settled` runs, and then its `tail`, spell its `runs`; a `Text` may come in pieces.
    """

    block: Leaf
    runs: tuple[Run, ...]


class Closed(Struct, frozen=True):
    """The block is complete and settled, as its children already are. Highlight `Code` now.

    Every block that is not removed is closed once; the document last, by `finish()`.
    """

    block: Block


class Loosened(Struct, frozen=True):
    """The open list turned out to be loose. Only its spacing changes."""

    block: List


class Revised(Struct, frozen=True):
    """A late link definition changed a closed leaf: draw `block.runs` again. From `finish()`."""

    block: Leaf


Change: TypeAlias = Added | Extended | Retracted | Removed | Settled | Closed | Loosened | Revised
