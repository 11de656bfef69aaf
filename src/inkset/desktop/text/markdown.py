"""Applies the changes of a Markdown stream to a sheet, in place."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import ceil

from inkset.desktop import theme
from inkset.desktop.text import looks
from inkset.desktop.text.bands import Band, CodeBand, Place, RuleBand, color_code
from inkset.desktop.text.flow import Flow
from inkset.desktop.text.sheet import PARAGRAPH_GAP, Sheet
from inkset.desktop.text.spans import Span
from inkset.desktop.text.tables import Columns, RowBand
from inkset.display import markdown as md

_ITEM_GAP, _HEADING_GAP = 3, 20
_LIST_INDENT, _QUOTE_INDENT, _DEEPEST = 26, 16, 280
_HEADING_SCALES = {1: 1.6, 2: 1.35, 3: 1.2}


@dataclass
class _Open:
    """A container that is being written."""

    place: Place
    first_band: int
    tight: list[Band] = field(default_factory=list)  # of a list: to space out, if it loosens


class MarkdownPainter:
    def __init__(self, sheet: Sheet, face: looks.Face = looks.BODY, ink: str = "text") -> None:
        self._sheet, self._face, self._ink = sheet, face, ink
        self._open = {0: _Open(Place(), 0)}
        self._leaves: dict[int, tuple[Band, Flow]] = {}
        self._columns = Columns(0)

    def apply(self, changes: Iterable[md.Change]) -> None:
        for change in changes:
            match change:
                case md.Added(block):
                    self._add(block)
                case md.Extended(leaf, text, runs):
                    spans = self._edit(leaf).spans
                    if text:
                        spans.grow(text)
                    for run in runs:
                        spans.add(_span(run))
                case md.Retracted(leaf, text, runs):
                    spans = self._edit(leaf).spans
                    spans.drop(len(runs))
                    if text:
                        spans.shrink(text)
                case md.Revised(leaf):
                    self._edit(leaf).spans.clear()
                    self.apply([md.Extended(leaf, "", tuple(leaf.runs))])
                case md.Removed(leaf):
                    self._edit(leaf).spans.clear()
                    if not (band := self._leaves.pop(leaf.id)[0]).marker:
                        self._sheet.remove_from(band.index)
                case md.Loosened(block):
                    for band in self._open[block.id].tight:
                        band.gap = max(band.gap, PARAGRAPH_GAP)
                        self._sheet.touch(band)
                case md.Closed(block):
                    self._close(block)

    def _edit(self, leaf: md.Leaf) -> Flow:
        band, flow = self._leaves[leaf.id]
        self._sheet.touch(band)
        return flow

    def _add(self, block: md.Block) -> None:
        assert block.parent is not None
        place = self._open[block.parent.id].place
        if isinstance(block, md.Container):
            place = self._within(block, place)
            self._open[block.id] = _Open(place, len(self._sheet.bands))
        match block:
            case md.Item():
                self._stack(block, Band(place, [self._flow(place)])).marker = _marker(block)
            case md.Paragraph() if isinstance(block.parent, md.Item) and self._is_bare(
                block.parent
            ):
                self._bind(block, self._sheet.bands[-1])
            case md.Paragraph():
                self._bind(block, self._stack(block, Band(place, [self._flow(place)])))
            case md.Heading():
                face = looks.Face(_HEADING_SCALES.get(block.level, 1.1), 1.4, bold=True)
                self._bind(block, self._stack(block, Band(place, [Flow(face, self._ink)])))
            case md.Code():
                self._bind(block, self._stack(block, CodeBand(block.language, place)))
            case md.Rule():
                self._stack(block, RuleBand(place))
            case md.Table():
                self._columns = Columns(len(block.aligns))
            case md.Row():
                self._stack(block, RowBand(place, self._columns))
            case md.Cell():
                row, face = self._columns.rows[-1], looks.SMALL._replace(bold=block.header)
                row.flows.append(Flow(face, self._ink, block.align))
                self._bind(block, row)

    def _close(self, block: md.Block) -> None:
        self._open.pop(block.id, None)
        match block:
            case md.Code():
                color_code(self._edit(block), block.text, block.language)
            case md.Row() | md.Table():
                if self._columns.measure(theme.colors(), complete=isinstance(block, md.Table)):
                    self._sheet.touch(self._columns.rows[0])

    def _flow(self, place: Place) -> Flow:
        return Flow(self._face, "muted" if place.bars else self._ink)

    def _bind(self, leaf: md.Leaf, band: Band) -> None:
        self._leaves[leaf.id] = band, band.flows[-1]
        self._sheet.touch(band)

    def _within(self, block: md.Container, place: Place) -> Place:
        indent, bars = place
        if isinstance(block, md.Quote):
            indent, bars = indent + _QUOTE_INDENT, (*bars, indent)
        elif isinstance(block, md.Item):
            marker = ceil(looks.metrics_of(self._face).horizontalAdvance(_marker(block)))
            indent += max(_LIST_INDENT, marker + 8)
        return Place(min(indent, _DEEPEST), bars)

    def _is_bare(self, item: md.Item) -> bool:
        """Whether the item has nothing but its marker so far."""
        last = self._sheet.bands[-1]
        return last.index == self._open[item.id].first_band and not last.flows[0].spans.length

    def _stack(self, block: md.Block, band: Band) -> Band:
        """Add a band, spaced as the innermost block that it shares with the one above asks."""
        shared = block.parent
        while shared and self._open[shared.id].first_band == len(self._sheet.bands):
            shared = shared.parent
        band.gap = _HEADING_GAP if isinstance(block, md.Heading) else PARAGRAPH_GAP
        if shared:
            band.continued_bars = len(self._open[shared.id].place.bars)
        around = shared.parent if isinstance(shared, md.Item) else shared
        if isinstance(shared, md.Table) or (isinstance(shared, md.Item) and self._is_bare(shared)):
            band.gap = 0
        elif isinstance(around, md.List) and not around.loose:
            band.gap = _ITEM_GAP
            self._open[around.id].tight.append(band)
        self._sheet.add(band)
        return band


def _marker(item: md.Item) -> str:
    if item.checked is not None:
        return "☑" if item.checked else "☐"
    return "•" if item.number is None else f"{item.number}."


def _span(run: md.Run) -> Span:
    match run:
        case md.Text(text, style, link):
            return Span(text, looks.Look(style, "accent" if link else ""), link)
        case md.Math(tex):
            return Span(" ".join(tex.split()), looks.Look(md.Style.ITALIC, formula=True))
        case md.Image(_, description, host):
            label = f"Image: {description} ({host})" if description else f"Image ({host})"
            return Span(label, looks.Look(md.Style.ITALIC, "accent"), run)
    return Span("\n")
