"""Makes any text safe to write to a terminal."""

import re

_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_CONTROL_PICTURES = 0x2400
# Marks that reorder text are dropped: they can make a command read as another.
_STAND_INS = {"\t": "    ", "\r": "", "\u2028": "\n", "\u2029": "\n"} | dict.fromkeys(
    "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069", ""
)


def printable(text: str) -> str:
    """`text` with a visible stand-in for each control character but the newline."""
    return _UNSAFE.sub(_stand_in, text)


def one_line(text: str) -> str:
    return " ".join(printable(text.replace("\r", " ")).split())


def _stand_in(match: re.Match[str]) -> str:
    character = match[0]
    picture = chr(_CONTROL_PICTURES + ord(character)) if character < " " else "\ufffd"
    return _STAND_INS.get(character, picture)
