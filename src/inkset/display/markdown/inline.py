"""Reads a bounded piece of a paragraph, heading or cell into runs."""

import re

from inkset.display.markdown import formulas, links
from inkset.display.markdown.emphasis import Delimiter, delimiter, pair
from inkset.display.markdown.inline_tokens import Bracket, InlineToken, LinkEnd, runs_of
from inkset.display.markdown.tree import Break, Image, Link, Run, Style, Text, plain_text

_MARK = re.compile(r"[\n\\`$<&\]\[!]|\*+|_+|~+|" + links.BARE_ADDRESS)
_ANY_MARK = re.compile(r"[\n\\`$<&\]\[!*_~@]|://|www\.")
_ESCAPABLE = re.compile(links.PUNCTUATION)
_ENTITY = re.compile(links.ENTITY)
_HALF_ENTITY = re.compile(r"&#?[A-Za-z0-9]{0,31}\Z")
_BACKTICKS = re.compile(r"`+")
_BR = re.compile(r"<br ?/?>\n?", re.I)
_AUTOLINK = re.compile(
    r"<((?:https?|mailto):[^\x00-\x20<>]+|[\w.!#$%&'*+/=?^`{|}~-]+@[A-Za-z0-9.-]+)>", re.I | re.A
)
_HALF_ANGLE = re.compile(r"<(?:br ?/?|(?:https?|mailto):[^\s<>]*|[\w.+@-]{0,64})\Z", re.I | re.A)
_LONGEST_HELD_DESCRIPTION = 200
_LINK_WORK = 6


class Inline:
    """One reading of `source`.

    A `growing` source is read as its writer probably means it: an open mark is taken as closed,
    and whatever can't be told yet is left out. In a `plain` one, marks mean nothing.
    """

    def __init__(
        self, source: str, definitions: links.Definitions, growing: bool, plain: bool
    ) -> None:
        self.spans: list[tuple[int, int]] = []
        """Stretches of the source that would read differently if they were split."""
        self.decided = len(source)
        """No further text can change how the source reads up to here."""
        self.missing: set[str] = set()
        """Labels that a later definition would turn into links."""
        self.work = 0
        """About one for each mark."""
        self._source, self._definitions, self._growing = source, definitions, growing
        self._tokens: list[InlineToken] = []
        self._delimiters: list[Delimiter] = []
        self._brackets: list[Bracket] = []
        self._last_link = -1
        if not plain and _ANY_MARK.search(source):
            self._scan()
        elif source:
            self._tokens.append(source)

    def runs(self) -> list[Run]:
        return runs_of(self._tokens)

    def _scan(self) -> None:
        source, position = self._source, 0
        self.work += len(source) // 32
        while mark := _MARK.search(source, position):
            self.work += 1
            start = mark.start()
            if start > position:
                text = source[position:start]
                self._tokens.append(text.rstrip(" \t") if mark[0] == "\n" else text)
            position = _READERS.get(source[start], Inline._bare_address)(self, start, mark.end())
        self._tokens.append(source[position:])
        openers = pair(self._delimiters, self.spans)
        if self._growing:
            self._assume_closed(openers)

    def _assume_closed(self, openers: list[Delimiter]) -> None:
        source = self._source
        for opener in openers:
            self.decided = min(self.decided, opener.start)
            # Without its star, 2*3 would be a wrong number.
            if not (opener.length == 1 and opener.can_close and self._after_word(opener.start)):
                opener.assume_closed()
        for bracket in self._brackets:
            self.decided = min(self.decided, bracket.start)
            if bracket.mark == "![" and (
                len(source) - bracket.start < _LONGEST_HELD_DESCRIPTION
                or source.find("](", bracket.start) > 0
            ):
                del self._tokens[bracket.token :]
            elif not self._after_word(bracket.start):
                bracket.mark = ""

    def _after_word(self, position: int) -> bool:
        return position > 0 and formulas.in_word(self._source[position - 1])

    # Each reader takes the bounds of a mark and returns where to go on from.

    def _emit(self, token: InlineToken, start: int, end: int) -> int:
        self._tokens.append(token)
        if not isinstance(token, str):
            self.spans.append((start, end))
        return end

    def _hold(self, start: int) -> int:
        self.decided = min(self.decided, start)
        return len(self._source)

    def _is_last(self, end: int) -> bool:
        return self._growing and end == len(self._source)

    def _newline(self, start: int, end: int) -> int:
        return self._emit(Break() if self._source.endswith("  ", 0, start) else "\n", start, end)

    def _backslash(self, start: int, end: int) -> int:
        if self._is_last(end):
            return self._hold(start)
        following = self._source[end : end + 1]
        if following == "\n":
            return self._emit(Break(), start, end + 1)
        if following in ("(", "[") and (after := self._formula(start, "\\" + following)):
            return after
        if _ESCAPABLE.match(following):
            return self._emit(following, start, end + 1)
        return self._emit("\\", start, end)

    def _dollar(self, start: int, end: int) -> int:
        opener = "$$" if self._source.startswith("$$", start) else "$"
        return self._formula(start, opener) or self._emit(opener, start, start + len(opener))

    def _formula(self, start: int, opener: str) -> int | None:
        match formulas.read(self._source, start, opener, self._growing):
            case (formula, end):
                return self._emit(formula, start, end)
            case formulas.Undecided.HOLD:
                return self._hold(start)
            case formulas.Undecided.SHOW:
                self.decided = min(self.decided, start)
        return None

    def _backtick(self, start: int, end: int) -> int:
        source = self._source
        ticks = _BACKTICKS.finditer(source, start)
        opener = next(ticks)
        closer = next((run for run in ticks if run[0] == opener[0]), None)
        self.work += source.count("`", opener.end(), closer.start() if closer else None)
        if closer:
            code = source[opener.end() : closer.start()].replace("\n", " ")
            if code[0] == code[-1] == " " and code.strip(" "):
                code = code[1:-1]
            end = self._emit(Text(code, Style.CODE), start, closer.end())
            return self._hold(start) if self._is_last(end) else end
        if not self._growing:
            return self._emit(opener[0], start, opener.end())
        if code := source[opener.end() :].replace("\n", " ").removeprefix(" ").rstrip("` "):
            self._tokens.append(Text(code, Style.CODE))
        return self._hold(start)

    def _emphasis(self, start: int, end: int) -> int:
        if self._is_last(end):
            return self._hold(start)
        if self._source[start] != "~" or end - start == 2:
            run = delimiter(self._source, start, end)
            if run.can_open or run.can_close:
                self._delimiters.append(run)
                self._tokens.append(run)
                return end
        return self._emit(self._source[start:end], start, end)

    def _ampersand(self, start: int, end: int) -> int:
        if entity := _ENTITY.match(self._source, start):
            return self._emit(links.unescape(entity[0]), start, entity.end())
        if self._growing and _HALF_ENTITY.match(self._source, start):
            return self._hold(start)
        return self._emit("&", start, end)

    def _angle(self, start: int, end: int) -> int:
        if tag := _BR.match(self._source, start):
            return self._emit(Break(), start, tag.end())
        if (tag := _AUTOLINK.match(self._source, start)) and (link := links.bare_link(tag[1])):
            return self._emit(Text(tag[1], link=link), start, tag.end())
        if self._growing and _HALF_ANGLE.match(self._source, start):
            return self._hold(start)
        return self._emit("<", start, end)

    def _bare_address(self, start: int, end: int) -> int:
        text = links.trim_bare_address(self._source[start:end])
        if self._is_last(end):
            self._tokens.append(text)
            return self._hold(start)
        return self._emit(Text(text, link=links.bare_link(text)), start, start + len(text))

    def _bang(self, start: int, end: int) -> int:
        if self._source.startswith("[", end):
            return self._open_bracket(start, end + 1)
        return self._hold(start) if self._is_last(end) else self._emit("!", start, end)

    def _open_bracket(self, start: int, end: int) -> int:
        bracket = Bracket(self._source[start:end], start, len(self._tokens), len(self._delimiters))
        self._brackets.append(bracket)
        self._tokens.append(bracket)
        return end

    def _close_bracket(self, start: int, end: int) -> int:
        if not self._brackets:
            return self._emit("]", start, end)
        source, bracket = self._source, self._brackets[-1]
        if bracket.mark == "[" and bracket.start < self._last_link:  # links don't nest
            self._brackets.pop()
            return self._emit("]", start, end)
        self.work += _LINK_WORK
        if target := links.TARGET.match(source, end):
            return self._link(links.target(target), target.end())
        if self._growing and links.HALF_LINK.match(source, end):
            if bracket.mark == "[" and source.startswith("(", end):
                self._brackets.pop()
                bracket.mark = ""
            return self._hold(bracket.start)
        label = links.LABEL.match(source, end)
        text = source[bracket.start + len(bracket.mark) : start]
        key = links.label_key((label and label["label"]) or text)
        after = label.end() if label else end
        if key in self._definitions:
            return self._link(self._definitions[key], after)
        if len(key) < 1000:
            self.missing.add(key)
        self.spans.append((self._brackets.pop().start, after))
        return self._emit("]", start, end)

    def _link(self, link: Link | None, end: int) -> int:
        bracket = self._brackets.pop()
        pair(self._delimiters[bracket.delimiters :], self.spans)
        del self._delimiters[bracket.delimiters :]
        if bracket.mark == "[":
            bracket.mark, bracket.link, self._last_link = "", link, bracket.start
            return self._emit(LinkEnd(), bracket.start, end)
        description = "".join(map(plain_text, runs_of(self._tokens[bracket.token + 1 :])))
        del self._tokens[bracket.token :]
        self.spans.append((bracket.start, end))
        if link and (host := links.host(link)):
            return self._emit(Image(link.url, description, host, link.title), bracket.start, end)
        return self._emit(description, bracket.start, end)


_READERS = {
    "\n": Inline._newline,
    "\\": Inline._backslash,
    "$": Inline._dollar,
    "`": Inline._backtick,
    "*": Inline._emphasis,
    "_": Inline._emphasis,
    "~": Inline._emphasis,
    "&": Inline._ampersand,
    "<": Inline._angle,
    "!": Inline._bang,
    "[": Inline._open_bracket,
    "]": Inline._close_bracket,
}
