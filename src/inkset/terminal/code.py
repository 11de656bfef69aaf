"""Code as rows, highlighted a line at a time, since a row is printed before its block ends."""

from rich.segment import Segment

from inkset.display.markdown import Token, highlight
from inkset.display.markdown.highlight import LONGEST_LINE
from inkset.terminal import theme
from inkset.terminal.lines import Drawing, Line, cropped, label, prefixed, span, wrap

_INDENT = [Segment("  ")]  # no frame and no gutter, so that a selection copies only code
_DEEPEST_CONTEXT = 6
# Lexed after a line, to learn whether that left a string or a comment open.
_PROBE = "x */ -->"


class LineHighlighter:
    """Lexes a line after those that it is indented under, and any that opened a string."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._outer: list[str] = []
        self._opener: list[str] = []

    def peek(self, line: str) -> list[Token]:
        return self._lex(line)[0]

    def take(self, line: str) -> list[Token]:
        if not line.strip():
            return []
        tokens, probe = self._lex(line)
        if probe[0].kind in ("string", "comment"):
            self._opener = self._opener or [line]
        elif self._opener:
            self._opener = []
        else:
            self._outer = [*self._around(line), line][:_DEEPEST_CONTEXT]
        return tokens

    def _around(self, line: str) -> list[str]:
        depth = _depth(self._opener[0] if self._opener else line)
        return [outer for outer in self._outer if _depth(outer) < depth]

    def _lex(self, line: str) -> list[list[Token]]:
        code = "\n".join([*self._around(line), *self._opener, line, _PROBE])
        return highlight(code, self._language)[-2:]


class CodeView:
    def __init__(self, language: str, name: str = "") -> None:
        caption = " · ".join(filter(None, [name, language]))
        self._caption = [[label(caption, theme.FAINT)]] if caption else []
        self._highlighter = LineHighlighter(language)
        self._unprinted = ""
        self._overlong = False  # whether the start of this line was printed, with no colours

    def write(self, text: str) -> None:
        self._unprinted += text

    def draw(self, width: int, closed: bool) -> Drawing:
        caption, self._caption = [cropped(row, width) for row in self._caption], []
        width -= len(_INDENT[0].text)
        *whole, last = self._unprinted.split("\n")
        if closed and last:
            whole, last = [*whole, last], ""
        rows: list[Line] = []
        for line in whole:
            plain = self._overlong or len(line) > LONGEST_LINE
            tokens = [Token(line, "plain")] if plain else self._highlighter.take(line)
            rows += _rows(tokens, width)
            self._overlong = False
        if self._overlong or len(last) > LONGEST_LINE:
            *full, rest = _rows([Token(last, "plain")], width)
            rows, live, self._overlong = rows + full, [rest], True
            last = "".join(segment.text for segment in rest)
        else:
            live = _rows(self._highlighter.peek(last), width) if last else []
        self._unprinted = last
        return Drawing(caption + prefixed(rows, _INDENT), prefixed(live, _INDENT))


def _rows(tokens: list[Token], width: int) -> list[Line]:
    return wrap([span(text, theme.TOKENS[kind]) for text, kind in tokens], width, words=False)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
