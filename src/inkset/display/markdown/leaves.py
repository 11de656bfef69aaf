"""Writers for the blocks that take text: each is given a line's content as it arrives."""

import re
from typing import Protocol

from inkset.display.markdown import links
from inkset.display.markdown.context import Context
from inkset.display.markdown.editor import Editor
from inkset.display.markdown.formulas import CLOSERS
from inkset.display.markdown.prose import FIRST_CUT, LONGEST_TAIL, Prose
from inkset.display.markdown.tree import Code, Container, Heading, Paragraph, Text

LONGEST_HEADER = LONGEST_TAIL // 2

_CLOSING_HASHES = re.compile(r"(?:^|(?<=[ \t]))#++[ \t]*+\Z")
_EARLY_PIPE = re.compile(r"[^|`$\\]{0,60}(?=\|)")
_OPEN_FORMULA = re.compile(r"\$\$(?!\$|.*\$\$)|\\\[(?!.*\\\])(?=\s|\\|\Z)")


class Writer(Protocol):
    def write(self, text: str) -> None:
        """Take more of the current line."""

    def end_line(self) -> None: ...

    def show(self) -> None:
        """Bring the tree up to date, at the end of a feed."""

    def close(self) -> None: ...


class HeadingWriter(Prose):
    def __init__(self, context: Context, level: int, parent: Container) -> None:
        super().__init__(context, Heading(level=level), parent)
        context.editor.add(self.leaf, parent)

    def visible_tail(self) -> str:
        return _CLOSING_HASHES.sub("", self.tail)

    def close(self) -> None:
        self.tail = self.visible_tail()
        super().close()


class ParagraphWriter(Prose):
    """Text that may yet prove to be link definitions, an underlined heading or a table's header."""

    def __init__(self, context: Context, parent: Container) -> None:
        super().__init__(context, Paragraph(), parent)
        self.formula_closer = ""
        """Set within a display formula, whose lines are not read as blocks."""

    def start_line(self) -> None:
        if self.tail or self.pieces:
            self.write("\n")

    def end_line(self) -> None:
        line = self.tail.rpartition("\n")[2]
        if self.formula_closer:
            if self.formula_closer in line:
                self.formula_closer = ""
        elif self._last_line() and (opener := _OPEN_FORMULA.match(line)):
            self.formula_closer = CLOSERS[opener[0]]

    def header(self) -> str:
        """The last line, if it is short enough to head a table."""
        line = self._last_line()
        return line if len(line) <= (LONGEST_HEADER if line.startswith("|") else FIRST_CUT) else ""

    def drop_header(self) -> None:
        self.tail = self.tail.rpartition("\n")[0] if "\n" in self.tail else ""

    def take_title(self) -> str:
        """Give up the text to the underline below it, unless it is too long for a heading."""
        self._take_definitions(final=True)
        if self.pieces or len(self.tail) > FIRST_CUT:
            return ""
        title, self.tail = self.tail, ""
        return title

    def visible_tail(self) -> str:
        text = self.tail
        if cell := _EARLY_PIPE.match(header := self.header()):
            text = text[: len(text) - len(header) + cell.end()]
        if not self.pieces and text.startswith("["):
            while not links.HALF_DEFINITION.match(text):
                if not (definition := links.DEFINITION.match(text)):
                    return text
                text = text[definition.end() :]
            return ""
        return text

    def cuttable(self) -> int:
        self._take_definitions(final=False)
        if not self.pieces and (
            len(self.tail) <= FIRST_CUT or links.HALF_DEFINITION.match(self.tail)
        ):
            return 0
        # The newline before a header must stay too, since the paragraph would end without it.
        header = self.header()
        return max(len(self.tail) - len(header) - 1, 0) if header else len(self.tail)

    def close(self) -> None:
        self._take_definitions(final=True)
        if self.leaf.parent and not (self.tail or self.pieces):
            self.context.editor.remove(self.leaf)
        else:
            super().close()

    def _last_line(self) -> str:
        """Empty if part of it has settled."""
        _, newline, line = self.tail.rpartition("\n")
        whole = newline or not self.pieces or self.pieces[-1].endswith("\n")
        return line if whole else ""

    def _take_definitions(self, final: bool) -> None:
        while not self.pieces and (definition := links.DEFINITION.match(self.tail)):
            if not final and links.HALF_DEFINITION.match(self.tail):
                return
            key = links.label_key(definition["label"])
            self.context.definitions.setdefault(key, links.target(definition))
            self.tail = self.tail[definition.end() :]


class CodeWriter:
    """A fenced block, or with no `fence`, an indented one."""

    def __init__(
        self, editor: Editor, code: Code, parent: Container, fence: str = "", indent: int = 4
    ) -> None:
        self.fence, self.indent = fence, indent
        self.blank_lines: list[str] = []
        """Of an indented block: they belong to it only if more code follows."""
        self._editor, self._code = editor, code
        self._line = ""
        self._lines: list[Text] = []
        editor.add(code, parent)

    def write(self, text: str) -> None:
        self._lines += (Text(line + "\n") for line in self.blank_lines)
        self.blank_lines.clear()
        self._line += text

    def end_line(self) -> None:
        self._lines.append(Text(self._line + "\n"))
        self._line = ""

    def show(self) -> None:
        if self._line:
            self._lines.append(Text(self._line))
        if self._lines:
            self._editor.write(self._code, self._lines)
        self._line, self._lines = "", []

    def close(self) -> None:
        self.show()
        self._editor.close(self._code)
