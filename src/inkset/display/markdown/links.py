"""Link syntax, link definitions, and which addresses are safe."""

import re
from html.entities import html5
from typing import TypeAlias
from urllib.parse import quote, urlsplit

from inkset.display.markdown.tree import Link

# A label's target, which is None where the address is not one that we link to.
Definitions: TypeAlias = dict[str, Link | None]

PUNCTUATION = r"[!-/:-@\[-`{-~]"
ENTITY = r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"
_ESCAPE = re.compile(rf"\\{PUNCTUATION}|{ENTITY}")

_CHARACTER = r"[^\x00-\x20\x7f()\\]|\\[()\\]?"
_BALANCED = rf"(?:{_CHARACTER})"
for _ in range(4):
    _BALANCED = rf"(?:{_CHARACTER}|\({_BALANCED}*+\))"
_ADDRESS = rf"(?P<address><(?:[^<>\n\\]|\\.)*+>|(?!<){_BALANCED}++)"
_TITLE = r"""(?P<title>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|\((?:[^()\\]|\\.)*+\))"""
_GAP = r"[ \t\n]"
_HALF_TITLE = r"""(?:"(?:[^"\\]|\\.?)*+"?|'(?:[^'\\]|\\.?)*+'?|\((?:[^()\\]|\\.?)*+\)?)"""
_HALF_TARGET = rf"{_GAP}*+(?:<[^<>\n]*+>?|\S*+){_GAP}*+{_HALF_TITLE}?{_GAP}*+\Z"
_LABEL = r"(?P<label>(?:[^\[\]\\]|\\.){0,999}+)"

TARGET = re.compile(rf"\({_GAP}*+(?:{_ADDRESS}(?:{_GAP}++{_TITLE})?)?{_GAP}*+\)", re.S)
LABEL = re.compile(rf"\[{_LABEL}\]", re.S)
# What follows a `]` that more text could still make into a link.
HALF_LINK = re.compile(rf"\Z|\({_HALF_TARGET}|\[[^\[\]]*+\Z", re.S)

# `[^1]: Source` is a footnote, which a definition would swallow.
_DEFINED = rf"\[(?!\^|\s*\]){_LABEL}\]:"
DEFINITION = re.compile(rf"{_DEFINED}{_GAP}*+{_ADDRESS}(?:{_GAP}++{_TITLE})?[ \t]*+(?:\n|\Z)", re.S)
HALF_DEFINITION = re.compile(rf"\[[^\[\]]{{0,80}}\]?\Z|{_DEFINED}{_HALF_TARGET}", re.S)

BARE_ADDRESS = (
    r"(?<![A-Za-z0-9/@.+-])(?:"
    r"(?:https?://|www\.)[^\W_][^\s<>\[\]`*\"|\\\u2010-\u2027\u3000-\u303f\uff00-\uffef]*"
    r"|[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}+@(?:[A-Za-z0-9-]++\.)+[A-Za-z]{2,}+(?![0-9@/-]|:\S))"
)
_IPV6_HOST = re.compile(r"\A(https?://)%5B([0-9A-Fa-f:.]+)%5D")
_SAFE = re.compile(r"https?://[^/?#]|mailto:.", re.I | re.A)


def unescape(text: str) -> str:
    """Text with its backslash escapes and character references resolved."""
    return _ESCAPE.sub(_unescaped, text)


def _unescaped(match: re.Match[str]) -> str:
    mark = match[0]
    if mark[0] == "\\":
        return mark[1]
    if mark[1] != "#":
        return html5.get(mark[1:], mark)
    code = int(mark[3:-1], 16) if mark[2] in "xX" else int(mark[2:-1])
    control = (code < 0x20 and code not in (9, 10)) or 0x7F <= code < 0xA0
    return "\ufffd" if control or 0xD800 <= code < 0xE000 or code > 0x10FFFF else chr(code)


def label_key(label: str) -> str:
    return " ".join(label.split()).casefold()


def safe_link(address: str, title: str = "") -> Link | None:
    if not _SAFE.match(address):
        return None
    url = quote(address, safe="%;/?:@&=+$,!*'()#", errors="replace")
    return Link(_IPV6_HOST.sub(r"\1[\2]", url), title)


def target(match: re.Match[str]) -> Link | None:
    """The link in a match of `TARGET` or `DEFINITION`."""
    address = match["address"] or ""
    if address.startswith("<"):
        address = address[1:-1]
    return safe_link(unescape(address), unescape((match["title"] or "")[1:-1]))


def trim_bare_address(text: str) -> str:
    """The address without the punctuation of the sentence around it."""
    unopened = text.count(")") - text.count("(")
    end = len(text)
    while text[end - 1] in "?!.,:;_~'" or (text[end - 1] == ")" and unopened > 0):
        end -= 1
        unopened -= text[end] == ")"
    return text[:end]


def bare_link(text: str) -> Link | None:
    if text.startswith("www."):
        return safe_link(f"http://{text}")
    return safe_link(text if ":" in text else f"mailto:{text}")


def host(link: Link) -> str | None:
    """Whom loading this address would contact."""
    try:
        return urlsplit(link.url).hostname if link.url[0] in "hH" else None
    except ValueError:
        return None
