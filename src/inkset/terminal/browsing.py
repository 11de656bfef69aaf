"""The numbered list of conversations that `/list` and `/search` print, and `/open` picks from."""

from datetime import datetime

from rich.segment import Segment

from inkset.client.conversation_list import ConversationList
from inkset.client.view_model import ChatViewModel
from inkset.conversation.errors import InksetError
from inkset.conversation.turns import Summary
from inkset.display import labels
from inkset.terminal import theme
from inkset.terminal.lines import Line, cropped, label, span, width_of

_PAGE = 15
_WIDEST_TITLE = 56


class Browser:
    """A number means what it did when it was printed, whatever has changed since."""

    def __init__(self, model: ChatViewModel) -> None:
        self._model = model
        self._found = ConversationList(model.backend)
        self._listed = 0

    async def search(self, words: str, width: int) -> str | list[Line]:
        await self._found.require(self._found.search(words))
        self._listed = 0
        if not self._found.items:
            return labels.no_conversations(words)
        return await self.more(width)

    async def more(self, width: int) -> str | list[Line]:
        found = self._found
        if len(found.items) < self._listed + _PAGE and found.more:
            await found.require(found.load_more())
        page = found.items[self._listed : self._listed + _PAGE]
        if not page:
            return "There is no more to list."
        rows: list[Line] = []
        for number, item in enumerate(page, self._listed + 1):
            rows += self._entry(number, item, width)
        self._listed += len(page)
        more = found.more or self._listed < len(found.items)
        hint = "/open N opens one" + (", and /more lists more." if more else ".")
        return [*rows, [], [Segment(hint, theme.FAINT)]]

    def numbered(self, number: int) -> Summary:
        if not 1 <= number <= self._listed:
            raise InksetError("not_found", f"No conversation is number {number}. /list shows them.")
        return self._found.items[number - 1]

    def _entry(self, number: int, item: Summary, width: int) -> list[Line]:
        current = item.id == self._model.conversation_id
        when = f"  {datetime.fromtimestamp(item.updated):%d %b %Y, %H:%M}"
        room = min(max(width - len(when) - 4, width // 2), _WIDEST_TITLE)
        title = cropped([label(item.title, theme.STRONG if current else theme.PLAIN)], room)
        gap = " " * (room - width_of(title))
        rows = [[Segment(f"{number:>2}  ", theme.ACCENT), *title, span(gap + when, theme.FAINT)]]
        if item.excerpt:
            rows.append(cropped([Segment("    "), label(item.excerpt, theme.FAINT)], width))
        return rows
