"""Pairs runs of `*`, `_` and `~~` by CommonMark's rules, relaxed beside CJK text."""

import re
from dataclasses import dataclass, field
from unicodedata import category

from inkset.display.markdown.tree import Style

CJK = (
    r"[\u1100-\u11ff\u2e80-\ua4cf\uac00-\ud7ff\uf900-\ufaff\ufe30-\ufe6f\uff00-\uffef"
    r"\U00020000-\U0003ffff]"
)
_CJK = re.compile(CJK)


@dataclass(slots=True, eq=False)
class Delimiter:
    mark: str
    start: int
    length: int
    unused: int
    can_open: bool
    can_close: bool
    opens: list[Style] = field(default_factory=list)
    closes: list[Style] = field(default_factory=list)

    def assume_closed(self) -> None:
        """Style what follows as if the closer had come."""
        while self.unused:
            used = min(self.unused, 2)
            self.unused -= used
            self.opens.append(_style(self.mark, used))


def delimiter(source: str, start: int, end: int) -> Delimiter:
    mark = source[start]
    before, after = source[start - 1] if start else " ", source[end : end + 1] or " "
    left, right = not after.isspace(), not before.isspace()
    marked_before, marked_after = category(before)[0] in "PS", category(after)[0] in "PS"
    # These scripts put no space between words, so punctuation beside a mark says nothing.
    if left and right and (mark == "_" or not _CJK.search(before + after)):
        left, right = marked_before or not marked_after, marked_after or not marked_before
    if mark == "_":
        left, right = left and (not right or marked_before), right and (not left or marked_after)
    return Delimiter(mark, start, end - start, end - start, left, right)


def pair(delimiters: list[Delimiter], spans: list[tuple[int, int]]) -> list[Delimiter]:
    """Match closers to openers, note each pair in `spans`, and return the openers left over."""
    openers: list[Delimiter] = []
    # Where a search for each kind of closer has already failed, which keeps this linear.
    floors: dict[tuple[str, bool, int], int] = {}
    for closer in delimiters:
        kind = (closer.mark, closer.can_open, closer.length % 3)
        index = len(openers) - 1
        while closer.can_close and closer.unused:
            if index < 0 or openers[index].start < floors.get(kind, 0):
                floors[kind] = closer.start
                break
            opener = openers[index]
            if not _fit(opener, closer):
                index -= 1
                continue
            used = min(opener.unused, closer.unused, 2)
            opener.unused -= used
            closer.unused -= used
            opener.opens.append(_style(opener.mark, used))
            closer.closes.append(opener.opens[-1])
            spans.append((opener.start, closer.start + closer.length))
            del openers[index + bool(opener.unused) :]
            index = len(openers) - 1
        if closer.can_open and closer.unused:
            openers.append(closer)
    return openers


def _fit(opener: Delimiter, closer: Delimiter) -> bool:
    if opener.mark != closer.mark:
        return False
    two_faced = opener.can_close or closer.can_open
    return not (two_faced and (opener.length + closer.length) % 3 == 0 and opener.length % 3)


def _style(mark: str, used: int) -> Style:
    return Style.STRIKE if mark == "~" else Style.BOLD if used == 2 else Style.ITALIC
