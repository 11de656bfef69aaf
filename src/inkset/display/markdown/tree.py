"""The tree that painters draw: blocks, which hold either other blocks or flat styled runs."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntFlag
from typing import Literal, TypeAlias

from msgspec import Struct

Align: TypeAlias = Literal["left", "center", "right"] | None


class Style(IntFlag):
    PLAIN = 0
    BOLD = 1
    ITALIC = 2
    STRIKE = 4
    CODE = 8


class Link(Struct, frozen=True):
    """An `http`, `https` or `mailto` address, percent-encoded. No other kind reaches the tree."""

    url: str
    title: str = ""


class Text(Struct, frozen=True):
    """Characters in one style. Outside a `Code` block, a newline is a soft break."""

    text: str
    style: Style = Style.PLAIN
    link: Link | None = None


class Break(Struct, frozen=True):
    """A hard line break."""


class Math(Struct, frozen=True):
    """A formula without its delimiters. A `display` formula takes a line of its own."""

    tex: str
    display: bool = False


class Image(Struct, frozen=True):
    """An `http` or `https` image, which must not be loaded until the reader asks."""

    url: str
    description: str
    host: str
    title: str = ""
    link: Link | None = None


Run: TypeAlias = Text | Break | Math | Image


@dataclass(kw_only=True)
class Block:
    """A node. Blocks are equal when their content is; `id` is unique within a document."""

    id: int = field(default=0, compare=False)
    parent: Container | None = field(default=None, compare=False, repr=False)
    closed: bool = False


@dataclass(kw_only=True)
class Container(Block):
    children: list[Block] = field(default_factory=list)


@dataclass(kw_only=True)
class Leaf(Block):
    """A block of runs. `tail` repeats the end of `runs` that is not settled yet."""

    runs: list[Run] = field(default_factory=list)
    tail: tuple[Run, ...] = ()


@dataclass(kw_only=True)
class Document(Container):
    """The root, with id 0."""


@dataclass(kw_only=True)
class Quote(Container):
    pass


@dataclass(kw_only=True)
class List(Container):
    """Holds items. `start` is None for bullets; a `loose` list has space between its items."""

    start: int | None = None
    loose: bool = False


@dataclass(kw_only=True)
class Item(Container):
    """`number` is None under a bullet, and `checked` is None unless the item is a task."""

    number: int | None = None
    checked: bool | None = None


@dataclass(kw_only=True)
class Table(Container):
    """Holds rows, the header first. `aligns` has one entry for each column."""

    aligns: tuple[Align, ...] = ()


@dataclass(kw_only=True)
class Row(Container):
    """Holds cells: once it is closed, exactly one for each column."""

    header: bool = False


@dataclass(kw_only=True)
class Cell(Leaf):
    header: bool = False
    align: Align = None


@dataclass(kw_only=True)
class Paragraph(Leaf):
    pass


@dataclass(kw_only=True)
class Heading(Leaf):
    level: int = 1


@dataclass(kw_only=True)
class Code(Leaf):
    """Plain `Text` runs, each ending at or before its line's newline. All of it is settled."""

    language: str = ""

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs if isinstance(run, Text))


@dataclass(kw_only=True)
class Rule(Block):
    pass


def plain_text(node: Block | Run) -> str:
    """The words without their marks, as they would be read aloud."""
    match node:
        case Text(text) | Math(text) | Image(description=text):
            return text
        case Leaf():
            return "".join(map(plain_text, node.runs))
        case Container():
            return "\n".join(map(plain_text, node.children))
    return " "
