"""Styled text that is edited at its end, and indexed as Qt does it: in UTF-16 units."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from inkset.desktop.text.looks import PLAIN, Look
from inkset.display.markdown import Image, Link

LINE_BREAK = "\u2028"  # the only one that `QTextLayout` obeys
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Span(NamedTuple):
    text: str
    look: Look = PLAIN
    target: Link | Image | None = None


def _pair(character: re.Match[str]) -> str:
    high, low = divmod(ord(character[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


def _units(text: str) -> str:
    """The text with one Python character for each UTF-16 unit. Qt joins the pairs again."""
    return _ASTRAL.sub(_pair, text).replace("\n", LINE_BREAK)


class Spans:
    def __init__(self) -> None:
        self.length = 0
        self.edited: int | None = None
        """Where the earliest edit is, until the reader of the edits resets it."""
        self._spans: list[Span] = []
        self._starts: list[int] = []

    def add(self, span: Span) -> None:
        self._starts.append(self.length)
        self._spans.append(span._replace(text=""))
        self.grow(span.text)

    def grow(self, text: str) -> None:
        """Add text to the last span."""
        self._end_with(self._spans[-1].text + _units(text))

    def shrink(self, text: str) -> None:
        """Cut this text off the last span."""
        self._end_with(self._spans[-1].text.removesuffix(_units(text)))

    def drop(self, count: int) -> None:
        """Remove the last spans."""
        if count:
            self._resize(self._starts[-count])
            del self._spans[-count:], self._starts[-count:]

    def clear(self) -> None:
        self.drop(len(self._spans))

    def between(self, start: int, end: int) -> Iterator[tuple[int, Span]]:
        """The pieces of spans in a range, each with its distance from the range's start."""
        for index in range(max(bisect_right(self._starts, start) - 1, 0), len(self._spans)):
            at, (text, look, target) = self._starts[index], self._spans[index]
            if at >= end:
                return
            yield max(at - start, 0), Span(text[max(start - at, 0) : end - at], look, target)

    def text(self, start: int = 0, end: int | None = None) -> str:
        pieces = self.between(start, self.length if end is None else end)
        units = "".join(span.text for _, span in pieces).replace(LINE_BREAK, "\n")
        return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")

    def _end_with(self, text: str) -> None:
        _, look, target = self._spans[-1]
        self._spans[-1] = Span(text, look, target)
        self._resize(self._starts[-1] + len(text))

    def _resize(self, length: int) -> None:
        kept = min(length, self.length)
        self.edited = kept if self.edited is None else min(self.edited, kept)
        self.length = length
