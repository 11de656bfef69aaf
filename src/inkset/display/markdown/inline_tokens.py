"""What inline text is read into, and how that becomes flat runs once its marks are paired."""

from dataclasses import dataclass
from typing import TypeAlias

from inkset.display.markdown.emphasis import Delimiter
from inkset.display.markdown.tree import Image, Link, Run, Style, Text

_STYLES = [Style(bits) for bits in range(16)]


@dataclass(slots=True)
class Bracket:
    """A `[` or `![`. Its `mark` is shown as text, unless a link takes its place."""

    mark: str
    start: int
    token: int  # how many tokens come before it
    delimiters: int  # and how many delimiters
    link: Link | None = None


class LinkEnd:
    pass


InlineToken: TypeAlias = str | Run | Delimiter | Bracket | LinkEnd


def runs_of(tokens: list[InlineToken]) -> list[Run]:
    runs: list[Run] = []
    styles = [0]
    link: Link | None = None
    text: list[str] = []

    def flush() -> None:
        if joined := "".join(text):
            runs.append(Text(joined, _STYLES[styles[-1]], link))
        text.clear()

    for token in tokens:
        if isinstance(token, str):
            text.append(token)
        elif isinstance(token, Delimiter):
            if token.closes:
                flush()
                del styles[-len(token.closes) :]
            text.append(token.mark * token.unused)
            for style in reversed(token.opens):
                flush()
                styles.append(styles[-1] | style.value)
        elif isinstance(token, Bracket):
            text.append(token.mark)
            if token.link:
                flush()
                link = token.link
        else:
            flush()
            if isinstance(token, LinkEnd):
                link = None
            elif isinstance(token, Text):
                style = _STYLES[styles[-1] | token.style.value]
                runs.append(Text(token.text, style, link or token.link))
            elif isinstance(token, Image):
                runs.append(Image(token.url, token.description, token.host, token.title, link))
            else:
                runs.append(token)
    flush()
    return runs
