"""`MarkdownStream`: text in, changes to a tree out."""

from inkset.display.markdown.blocks import Blocks
from inkset.display.markdown.changes import Change
from inkset.display.markdown.context import Context
from inkset.display.markdown.html import block_html
from inkset.display.markdown.leaves import Writer
from inkset.display.markdown.lines import LONGEST_START, UNDECIDED, Line
from inkset.display.markdown.tree import Document


class MarkdownStream:
    """Parses Markdown as it arrives, at a cost that depends on the new text alone."""

    def __init__(self) -> None:
        self._context = Context()
        self._blocks = Blocks(self._context)
        self._start = ""  # of the current line, until it is known which blocks it makes
        self._writer: Writer | None = None  # takes the rest of the line after that
        self._plain: Writer | None = None  # takes everything, once the text has cost too much
        self._after_return = False

    @property
    def document(self) -> Document:
        """The live tree. Read it, but don't change it."""
        return self._context.editor.document

    def feed(self, text: str) -> list[Change]:
        """Add text, split anywhere, and return what changed."""
        if self.document.closed:
            raise ValueError("This MarkdownStream is finished. Make a new one for more text.")
        self._read(text)
        self._blocks.show()
        return self._context.editor.take_changes()

    def finish(self) -> list[Change]:
        """End the text: show whatever was held back, as it was written, and close every block."""
        if not self.document.closed:
            if self._start:
                self._blocks.start_line(Line(self._start, complete=True))
            self._blocks.close()
            for revise in self._context.revisions:
                revise()
        return self._context.editor.take_changes()

    def html(self) -> str:
        """The whole drawing so far."""
        return block_html(self.document)

    def _read(self, text: str) -> None:
        if not text:
            return
        fresh = text.removeprefix("\n") if self._after_return else text
        self._after_return = text.endswith("\r")
        fresh = fresh.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")
        start = 0
        while not self._plain and (end := fresh.find("\n", start)) >= 0:
            self._take(fresh[start:end], ends_line=True)
            start = end + 1
            if self._context.exhausted:
                self._plain = self._blocks.start_plain()
        if self._plain:
            self._plain.write(fresh[start:])
        elif start < len(fresh):
            self._take(fresh[start:], ends_line=False)

    def _take(self, text: str, ends_line: bool) -> None:
        if self._writer:
            self._writer.write(text)
        else:
            text = self._start + text
            complete = ends_line and len(text) <= LONGEST_START
            if not complete and len(text) <= LONGEST_START and UNDECIDED.match(text):
                self._start = text
                return
            self._start = ""
            self._writer = self._blocks.start_line(Line(text[:LONGEST_START], complete))
            if self._writer and len(text) > LONGEST_START:
                self._writer.write(text[LONGEST_START:])
        if ends_line and self._writer:
            self._blocks.end_line(self._writer)
            self._writer = None


def parse(text: str) -> Document:
    """The tree of a whole, finished text."""
    stream = MarkdownStream()
    stream._read(text)
    stream.finish()
    return stream.document
