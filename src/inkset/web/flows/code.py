"""Preformatted text: plain while it grows, and highlighted once it is whole."""

from inkset.conversation.messages import Part
from inkset.display.markdown import highlight, tokens_html
from inkset.display.markdown.highlight import LONGEST_CODE
from inkset.web.flows.flow import computed
from inkset.web.patches import Edit


class CodeFlow:
    def __init__(self, part: Part) -> None:
        self._part = part

    async def feed(self, text: str) -> list[Edit]:
        return [["lines", 0, text]]

    async def finish(self) -> list[Edit]:
        code, language = self._part.text, str(self._part.attributes.get("language", ""))
        # HTML can't carry these two characters, and what is copied must be exact.
        if not language or "\r" in code or "\0" in code:
            return []
        drawn = await computed(lambda code: coloured(code, language), code, heavy=True)
        return [["colour", 0, drawn]] if drawn else []


def coloured(code: str, language: str) -> str | None:
    """Highlighted code, or None if it would look no different."""
    lines = highlight(code, language) if len(code) <= LONGEST_CODE else []
    if all(token.kind == "plain" for line in lines for token in line):
        return None
    return tokens_html(lines)
