"""Streamed Markdown as rows: each is settled as soon as nothing can change it."""

from dataclasses import dataclass

from rich.segment import Segment

from inkset.display import markdown as md
from inkset.terminal import theme
from inkset.terminal.code import CodeView
from inkset.terminal.lines import Drawing, Line, prefixed, width_of
from inkset.terminal.prose import ProseView
from inkset.terminal.tables import TableView

_QUOTE_BAR = Segment("│ ", theme.FAINT)
_LONGEST_RULE = 40


@dataclass
class _Placed:
    """A block that takes rows of its own, with what its lists and quotes put beside them."""

    block: md.Block
    view: ProseView | CodeView | TableView | None
    gap: list[Line]
    first: Line
    rest: Line

    def draw(self, width: int) -> Drawing:
        settled, live = self._content(max(width - width_of(self.rest), width // 3))
        if settled:
            settled = self.gap + prefixed(settled, self.rest, self.first)
            self.gap, self.first = [], self.rest
        return Drawing(settled, self.gap + prefixed(live, self.rest, self.first) if live else [])

    def _content(self, width: int) -> Drawing:
        if isinstance(self.view, CodeView):
            return self.view.draw(width, self.block.closed)
        if self.view:
            return self.view.draw(width)
        rule = Segment("─" * min(width, _LONGEST_RULE), theme.FAINT)
        return Drawing([[rule] if isinstance(self.block, md.Rule) else []], [])


class MarkdownView:
    def __init__(self) -> None:
        self._stream = md.MarkdownStream()
        self._unprinted: dict[int, _Placed] = {}
        self._loose: set[int] = set()  # as of the change being read, which `List.loose` is not

    def feed(self, text: str) -> None:
        self._read(self._stream.feed(text))

    def finish(self) -> None:
        self._read(self._stream.finish())

    def draw(self, width: int) -> Drawing:
        drawing = Drawing([], [])
        for id, placed in list(self._unprinted.items()):
            settled, live = placed.draw(width)
            drawing.settled.extend(settled)
            drawing.live.extend(live)
            if placed.block.closed:
                del self._unprinted[id]
        return drawing

    def _read(self, changes: list[md.Change]) -> None:
        for change in changes:
            match change:
                case md.Added(md.Paragraph() | md.Heading() as leaf):
                    self._place(leaf, ProseView(leaf))
                case md.Added(md.Code() as code):
                    self._place(code, CodeView(code.language))
                case md.Added(md.Table() as table):
                    self._place(table, TableView(table))
                case md.Closed(md.Rule() | md.Item(children=[]) | md.Quote(children=[]) as block):
                    self._place(block, None)
                case md.Removed(leaf):
                    self._unprinted.pop(leaf.id, None)
                case md.Loosened(items):
                    self._loose.add(items.id)
                case md.Settled(leaf, runs) if placed := self._unprinted.get(leaf.id):
                    if isinstance(placed.view, ProseView):
                        placed.view.add(change)
                    elif isinstance(placed.view, CodeView):
                        placed.view.write("".join(r.text for r in runs if isinstance(r, md.Text)))

    def _place(self, block: md.Block, view: ProseView | CodeView | TableView | None) -> None:
        placed = self._unprinted[block.id] = _Placed(block, view, [], [], [])
        node, leads = block, True  # whether `block` is the first thing in `node`
        while parent := node.parent:
            if marker := _marker(node):
                blank = marker if marker is _QUOTE_BAR else Segment(" " * len(marker.text))
                placed.first.insert(0, marker if leads else blank)
                placed.rest.insert(0, blank)
                for row in placed.gap:
                    row.insert(0, blank)
            if leads and parent.children and parent.children[0] is not node:
                leads = False
                placed.gap = [[]] if self._spaces(parent) else []
            node = parent

    def _spaces(self, container: md.Container) -> bool:
        """Whether blank rows separate its children."""
        if isinstance(container, md.Item) and container.parent:
            container = container.parent
        return not isinstance(container, md.List) or container.id in self._loose


def _marker(block: md.Block) -> Segment | None:
    if not isinstance(block, md.Item):
        return _QUOTE_BAR if isinstance(block, md.Quote) else None
    number = "" if block.number is None else f"{block.number}. "
    box = {None: "", True: "☑ ", False: "☐ "}[block.checked]
    return Segment(number + box or "• ", theme.ACCENT)
