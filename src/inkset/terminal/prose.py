"""Paragraphs and headings as rows."""

from collections.abc import Iterable
from functools import cache
from itertools import groupby
from urllib.parse import unquote

from rich.segment import Segment
from rich.style import Style

from inkset.display import markdown as md
from inkset.terminal import theme
from inkset.terminal.lines import Drawing, Line, linked, span, wrap

_STYLES = {
    md.Style.BOLD: theme.STRONG,
    md.Style.ITALIC: theme.ITALIC,
    md.Style.STRIKE: theme.STRUCK,
    md.Style.CODE: theme.ACCENT,
}


class ProseView:
    def __init__(self, leaf: md.Leaf) -> None:
        self._leaf = leaf
        self._style = theme.PLAIN
        if isinstance(leaf, md.Heading):
            self._style = theme.HEADING if leaf.level <= 2 else theme.STRONG
        self._unprinted: Line = []  # settled text that does not fill a row yet

    def add(self, change: md.Settled) -> None:
        self._unprinted += segments(change.runs, self._style)

    def draw(self, width: int) -> Drawing:
        rows = wrap(self._unprinted, width)
        if self._leaf.closed:
            return Drawing(rows if rows[-1] else rows[:-1] or rows, [])
        self._unprinted = rows.pop()
        return Drawing(rows, wrap(self._unprinted + segments(self._leaf.tail, self._style), width))


def segments(runs: Iterable[md.Run], base: Style) -> Line:
    """A link is followed by its address: not every terminal can open one, and its text can lie."""
    line: Line = []
    for link, group in groupby(runs, lambda run: getattr(run, "link", None)):
        style = linked(base + theme.LINK, link.url) if link else base
        words = [segment for run in group for segment in _segments(run, style)]
        line += words
        if link and not _spells("".join(word.text for word in words), link.url):
            line.append(span(f" ({link.url})", theme.FAINT))
    return line


def _segments(run: md.Run, base: Style) -> Line:
    match run:
        case md.Text(text, style):
            return [span(text, base + _style(style) if style else base)]
        case md.Math(tex, display):
            return [span(tex.strip() if display else tex, base + theme.ITALIC)]
        case md.Image(url, description):
            name = f"Image: {description}" if description else "Image"
            return [span(name, linked(base + theme.LINK, url)), span(f" ({url})", theme.FAINT)]
    return [Segment("\n")]


def _spells(text: str, url: str) -> bool:
    return any(scheme + text in (url, unquote(url)) for scheme in ("", "http://", "mailto:"))


@cache
def _style(flags: md.Style) -> Style:
    return Style.combine(style for flag, style in _STYLES.items() if flag & flags)
