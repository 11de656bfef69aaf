"""TeX as MathML that is safe under a strict content security policy."""

import re
from functools import lru_cache
from itertools import accumulate
from xml.etree import ElementTree

from math_core import LatexError, LatexToMathML

_CONVERTER = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)

_TAGS = re.compile(
    r"m(?:ath|i|n|o|s|text|space|row|frac|sqrt|root|style|padded|phantom|enclose|sub|sup|subsup"
    r"|under|over|underover|multiscripts|prescripts|table|tr|td)"
)
_ATTRIBUTES = re.compile(
    r"display(?:style)?|scriptlevel|mathvariant|form|fence|separator|stretchy|symmetric|largeop"
    r"|movablelimits|[lr]space|(?:min|max)size|accent(?:under)?|linethickness|notation"
    r"|width|height|depth|voffset|(?:column|row)span"
)
_ALIGN = re.compile(r"text-align: ?(?:-webkit-)?(left|right)")
# A macro can double its argument at each expansion.
_MACRO = re.compile(r"\\(?:[egx]?def|let|(?:re)?newcommand|providecommand)(?![A-Za-z])")
# Common TeX that the converter knows only by another spelling.
_RESPELLINGS = [
    (re.compile(r"\\tag\{([^{}]*)\}\Z"), r"\\qquad\\text{(\1)}"),
    (re.compile(r"\\(begin|end)\{split\}"), r"\\\1{aligned}"),
    (re.compile(r"\\mbox\b"), r"\\text"),
]
_COMMAND = re.compile(r"\\[A-Za-z]")
_BRACE = re.compile(r"\\.|([{}])", re.S)
# The converter recurses on the native stack, about 2 KB a level, and an overflow kills the process.
MOST_RECURSION = 220
DEEPEST = 64


@lru_cache(maxsize=256)
def mathml(tex: str, display: bool) -> str | None:
    """One `math` element, or None if the formula can't be converted."""
    for spelling, known in _RESPELLINGS:
        tex = spelling.sub(known, tex)
    if _MACRO.search(tex) or _recursion(tex) > MOST_RECURSION:
        return None
    try:
        converted = _CONVERTER.convert_with_local_state(tex, displaystyle=display)
        root = ElementTree.fromstring(converted)
    except (LatexError, UnicodeError, ElementTree.ParseError):
        return None
    level = [root]
    for _ in range(DEEPEST):
        for element in level:
            _restrict(element)
        level = [child for element in level for child in element]
        if not level:
            return ElementTree.tostring(root, encoding="unicode", short_empty_elements=False)
    return None


def _recursion(tex: str) -> int:
    """An upper bound: any command may take the next one as its argument."""
    steps = (1 if brace == "{" else -1 for brace in _BRACE.findall(tex) if brace)
    return max(accumulate(steps, initial=0)) + len(_COMMAND.findall(tex))


def _restrict(element: ElementTree.Element) -> None:
    if not _TAGS.fullmatch(element.tag):
        element.tag = "mrow"
    align = _ALIGN.search(element.get("style", ""))
    element.attrib = {name: value for name, value in element.items() if _ATTRIBUTES.fullmatch(name)}
    if align:
        element.set("columnalign", align[1])
