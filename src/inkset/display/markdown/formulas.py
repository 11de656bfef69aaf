"""Tells a formula from a price, a shell variable and an escaped bracket."""

import re
from enum import Enum, auto

from inkset.display.markdown.emphasis import CJK
from inkset.display.markdown.tree import Math

CLOSERS = {"$": "$", "$$": "$$", "\\(": "\\)", "\\[": "\\]"}
LONGEST_DOLLAR_FORMULA = 300
# How much of a possible formula within a line is held back, unless it is plainly TeX.
_LONGEST_HOLD = 60

_BODIES = {
    "$": re.compile(rf"(?:[^$`\\\n]|\\.){{0,{LONGEST_DOLLAR_FORMULA}}}+"),
    "$$": re.compile(r"(?:[^$`\\]|\\.|\$(?=[^$]))*+", re.S),
    "\\(": re.compile(r"(?:[^`\\]|\\[^()])*+"),
    "\\[": re.compile(r"(?:[^`\\]|\\[^\[\]])*+"),
}
_AMOUNT = r"[0-9][0-9.,]*+[kKMB]?"
_NOT_A_FORMULA = re.compile(
    r"[\n)\],;:?!@#\"]"
    rf"|{_AMOUNT}[*_)]*[.,;:!?]?[ /](?:a )?[^\W\d_]{{2,}}[\s.,]"  # $5 for, $5/month
    rf"|{_AMOUNT}(?:\*\*|{CJK})"
    r"|\{[A-Za-z_]\w+[}:]|[A-Z][A-Z_]{3,}[/:;\"]"  # ${name}, $HOME/
)
_LIKELY_TEXT = re.compile(r"[A-Z][A-Z_]{3,}| .*[a-z]{3}")  # $PATH, $ make
_PADDED_FORMULA = re.compile(r" (?:[A-Za-z]|(?!.*[a-z]{3}).*[=+<>_].*|.*(?:\^|\\[A-Za-z]).*) ")
_TEX = re.compile(r"\\[A-Za-z]|[_^]\{|\^")
_OPERATOR = re.compile(r"[=+^_<>]|\\[A-Za-z]")
_SUBSTANCE = re.compile(r"[^\s\\$]")


class Undecided(Enum):
    """Only more text can tell whether this is a formula."""

    HOLD = auto()
    SHOW = auto()


def read(
    source: str, start: int, opener: str, growing: bool
) -> tuple[Math, int] | Undecided | None:
    """The formula that `opener` begins at `start`, and where it ends."""
    first = start + len(opener)
    before = source[start - 1] if start else "\n"
    if opener == "$" and (in_word(before) or _NOT_A_FORMULA.match(source, first)):
        return None
    body = _BODIES[opener].match(source, first)
    assert body is not None
    tex, end = body[0], body.end() + len(CLOSERS[opener])
    closed = source.startswith(CLOSERS[opener], body.end())
    if opener == "$" and closed and not _fits_dollars(tex):
        return None
    if growing and (end == len(source) and opener == "$" if closed else _ends(source, body.end())):
        return _undecided(opener, tex, before == "\n", closed)
    if not closed or not _SUBSTANCE.search(tex):
        return None
    if opener == "$" and (in_word(after := source[end : end + 1]) or after in ("{", "_")):
        return None
    if opener == "\\[" and not (tex[0].isspace() or _OPERATOR.search(tex)):
        return None
    return Math(tex.strip(), display=opener in ("$$", "\\[")), end


def in_word(character: str) -> bool:
    return character.isascii() and character.isalnum()


def _fits_dollars(tex: str) -> bool:
    """False where the second dollar starts another price or variable, as in `$10-$15`."""
    if tex != tex.strip():
        return bool(_PADDED_FORMULA.fullmatch(tex))
    return not tex.endswith(("-", "/", "(", '"')) or tex.endswith(("^-", "_-"))


def _ends(source: str, position: int) -> bool:
    """Whether nothing is left but half of a closer or of an escape."""
    return source[position : position + 2] in ("", "\\", "$")


def _undecided(opener: str, tex: str, starts_line: bool, closed: bool) -> Undecided:
    if closed or _TEX.search(tex) or (starts_line and opener != "$"):
        return Undecided.HOLD
    if len(tex) > _LONGEST_HOLD or (opener == "$" and _LIKELY_TEXT.match(tex)):
        return Undecided.SHOW
    return Undecided.HOLD
