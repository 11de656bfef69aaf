"""CommonMark's block structure, decided once for each line and never read again."""

import re
from dataclasses import dataclass

from inkset.display.markdown.context import BLOCK_WORK, Context
from inkset.display.markdown.leaves import CodeWriter, HeadingWriter, ParagraphWriter, Writer
from inkset.display.markdown.lines import Line
from inkset.display.markdown.links import unescape
from inkset.display.markdown.prose import Prose
from inkset.display.markdown.tables import TableWriter, read_aligns
from inkset.display.markdown.tree import (
    Code,
    Container,
    Heading,
    Item,
    List,
    Paragraph,
    Quote,
    Rule,
)

DEEPEST = 32

_STARTS = frozenset(">#`~=-_*+|:0123456789")
_HEADING = re.compile(r"#{1,6}(?=[ \t]|\Z)")
_FENCE = re.compile(r"(`{3,}+(?!.*`)|~{3,})[ \t]*(\S{0,40})")
_UNDERLINE = re.compile(r"(?:=+|-+)[ \t]*")
_RULE = re.compile(r"([-_*])(?:[ \t]*+\1){2,}+[ \t]*")
_MARKER = re.compile(r"(?:[-+*]|([0-9]{1,9})[.)])(?=[ \t]|\Z)")
_TASK = re.compile(r"\[([ xX])\](?:[ \t]+|\Z)")


@dataclass
class _Open:
    block: Container
    marker: str = ""
    """Of a list: the character that its items share."""
    indent: int = 0
    """Of an item: the column of its content."""
    used: bool = False


class Blocks:
    def __init__(self, context: Context) -> None:
        self._context, self._editor = context, context.editor
        self._open = [_Open(self._editor.document)]
        self._matched = 1
        self._blank_from: int | None = None
        """The depth from which the previous line was blank."""
        self._was_blank_from: int | None = None
        self._leaf: Writer | None = None

    def start_line(self, line: Line) -> Writer | None:
        """Open and close what the line says, and return the writer that takes the rest of it."""
        self._was_blank_from, self._blank_from = self._blank_from, None
        self._context.work += len(self._open)
        self._match_containers(line)
        leaf, inside = self._leaf, self._matched == len(self._open)
        if isinstance(leaf, CodeWriter) and inside:
            if leaf.fence:
                return self._fenced_line(leaf, line)
            if line.blank or line.indent >= 4:
                return self._indented_line(leaf, line)
        if line.blank:
            self._close_unmatched()
            self._note_blank()
            return None
        in_formula = isinstance(leaf, ParagraphWriter) and inside and leaf.formula_closer
        if in_formula and not _FENCE.match(line.content):
            return self._text(line)
        return self._start_blocks(line)

    def end_line(self, writer: Writer) -> None:
        writer.end_line()
        if isinstance(writer, HeadingWriter):
            self._close_unmatched()

    def start_plain(self) -> Writer:
        """End every block, and return the one paragraph that takes all the remaining text."""
        self._matched = 1
        self._leaf = Prose(self._context, Paragraph(), self._make_room())
        return self._leaf

    def show(self) -> None:
        if self._leaf:
            self._leaf.show()

    def close(self) -> None:
        self._matched = 0
        self._close_unmatched()

    def _match_containers(self, line: Line) -> None:
        self._matched = 1
        for entry in self._open[1:]:
            if isinstance(entry.block, Quote):
                if not _skip_quote_mark(line):
                    return
            elif isinstance(entry.block, Item):
                if not (entry.used if line.blank else line.indent >= entry.indent):
                    return
                line.skip_indent(entry.indent)
            self._matched += 1

    def _start_blocks(self, line: Line) -> Writer | None:
        while line.indent < 4 and line.content[:1] in _STARTS:
            text, inside = line.content, self._matched == len(self._open)
            above = self._leaf if inside and isinstance(self._leaf, ParagraphWriter) else None
            if line.complete and self._whole_line_block(line, above):
                return None
            if heading := _HEADING.match(text):
                self._leaf = HeadingWriter(self._context, heading.end(), self._make_room())
                self._leaf.write(text[heading.end() :].lstrip(" \t"))
                return self._leaf
            if self._matched > DEEPEST:
                break
            if _skip_quote_mark(line):
                self._push(_Open(Quote()), self._make_room())
            elif not self._start_item(line, interrupting=above is not None) or (
                isinstance(item := self._open[-1].block, Item) and item.checked is not None
            ):
                break
        if line.blank:
            return None
        if line.indent >= 4 and not isinstance(self._leaf, ParagraphWriter):
            self._leaf = CodeWriter(self._editor, Code(), self._make_room())
            return self._indented_line(self._leaf, line)
        return self._text(line)

    def _whole_line_block(self, line: Line, above: ParagraphWriter | None) -> bool:
        text, editor = line.content, self._editor
        if fence := _FENCE.match(text):
            code = Code(language=unescape(fence[2]))
            self._leaf = CodeWriter(editor, code, self._make_room(), fence[1], line.indent)
        elif above and _UNDERLINE.fullmatch(text) and (title := above.take_title()):
            heading = Prose(
                self._context, Heading(level=1 if text[0] == "=" else 2), self._make_room()
            )
            editor.add(heading.leaf, heading.parent)
            heading.write(title)
            heading.close()
        elif _RULE.fullmatch(text):
            editor.add(rule := Rule(), self._make_room())
            editor.close(rule)
        elif (
            above
            and not _MARKER.match(text)
            and (aligns := read_aligns(header := above.header(), text))
        ):
            above.drop_header()
            self._leaf = TableWriter(self._context, aligns, self._make_room())
            self._leaf.write(header)
            self._leaf.end_line()
        else:
            return False
        return True

    def _start_item(self, line: Line, interrupting: bool) -> bool:
        if not (marker := _MARKER.match(line.content)):
            return False
        number = int(marker[1]) if marker[1] else None
        empty = not line.content[marker.end() :].strip(" \t")
        if interrupting and (empty or number not in (None, 1)):
            return False
        indent = line.indent + marker.end()
        line.skip_mark(marker.end())
        gap = 1 if empty or line.indent > 4 else line.indent
        line.skip_indent(gap)

        entry = self._open[self._matched - 1]
        if entry.marker == marker[0][-1]:
            self._close_unmatched()
            self._note_child()
        else:
            self._push(entry := _Open(List(start=number), marker[0][-1]), self._make_room())
            entry.used = True
        assert isinstance(entry.block, List)
        start = entry.block.start
        item = Item(number=None if start is None else start + len(entry.block.children))
        if task := _TASK.match(line.rest):
            item.checked = task[1] != " "
            line.skip_mark(task.end())
        self._push(_Open(item, indent=indent + gap), entry.block)
        return True

    def _text(self, line: Line) -> Writer:
        if isinstance(self._leaf, ParagraphWriter):
            self._leaf.start_line()
        elif not (isinstance(self._leaf, TableWriter) and self._matched == len(self._open)):
            self._leaf = ParagraphWriter(self._context, self._make_room())
        self._leaf.write(line.content)
        return self._leaf

    def _fenced_line(self, code: CodeWriter, line: Line) -> Writer | None:
        fenced = line.complete and line.indent < 4 and line.content.startswith(code.fence)
        if fenced and not line.content.lstrip(code.fence[0]).strip(" \t"):
            self._close_unmatched()
            return None
        line.skip_indent(code.indent)
        code.write(line.rest)
        return code

    def _indented_line(self, code: CodeWriter, line: Line) -> Writer | None:
        line.skip_indent(4)
        if line.blank:
            code.blank_lines.append(line.rest)
            self._note_blank()
            return None
        code.write(line.rest)
        return code

    def _push(self, entry: _Open, parent: Container) -> None:
        self._editor.add(entry.block, parent)
        self._open.append(entry)
        self._matched = len(self._open)

    def _make_room(self) -> Container:
        """Close what a new block ends, and return its parent."""
        if isinstance(self._open[self._matched - 1].block, List):
            self._matched -= 1
        self._close_unmatched()
        self._note_child()
        return self._open[-1].block

    def _close_unmatched(self) -> None:
        if self._leaf:
            self._leaf.close()
            self._leaf = None
        while len(self._open) > self._matched:
            self._editor.close(self._open.pop().block)

    def _note_blank(self) -> None:
        quotes = (depth for depth, entry in enumerate(self._open) if isinstance(entry.block, Quote))
        self._blank_from = max(quotes, default=0)

    def _note_child(self) -> None:
        """A blank line between two children of a list or an item makes the list loose."""
        entry, blank_from = self._open[-1], self._was_blank_from
        if entry.used and blank_from is not None and blank_from < len(self._open):
            owner = entry.block.parent if isinstance(entry.block, Item) else entry.block
            if isinstance(owner, List):
                self._editor.loosen(owner)
        entry.used = True
        self._context.work += BLOCK_WORK


def _skip_quote_mark(line: Line) -> bool:
    if line.indent >= 4 or not line.content.startswith(">"):
        return False
    line.skip_mark(1)
    line.skip_indent(1)
    return True
