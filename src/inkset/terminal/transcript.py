"""The branch on show as rows, each turn printed once, whichever client sent it."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from rich.segment import Segment

from inkset.client.links import link_to
from inkset.client.view_model import ChatViewModel
from inkset.conversation.turns import Turn
from inkset.display import labels
from inkset.terminal import theme
from inkset.terminal.answer import AnswerView
from inkset.terminal.lines import Drawing, Line, address, hanging, label, prefixed, span

MARGIN = [Segment("  ")]


class Transcript:
    def __init__(self, model: ChatViewModel, url: str) -> None:
        self._model = model
        self._url = url
        self._conversation = ""
        self._loading = False
        self._branch: list[Turn] | None = None
        self._begun: dict[str, Turn] = {}
        self._ahead: deque[Turn] = deque()
        self._current: tuple[str, AnswerView] | None = None
        self._live: list[Line] = []

    @property
    def page(self) -> str:
        return link_to(self._url, self._model.conversation_id)

    @contextmanager
    def reprinting(self) -> Iterator[None]:
        """Draw nothing new while turns are loaded, and then, if that worked, all of them."""
        self._loading = True
        try:
            yield
            self._conversation = ""
        finally:
            self._loading = False

    def draw(self, width: int) -> Drawing:
        model = self._model
        settled: list[Line] = []
        if self._loading or model.session.link == "connecting":
            return Drawing([], self._live)
        if model.conversation_id != self._conversation:
            self._conversation, self._branch, self._begun = model.conversation_id, None, {}
            settled += self._leave_turn() + self._heading(width)
        if model.turns is not self._branch:
            settled += self._follow_branch()
        while self._current or (self._ahead and self._ahead[0].state != "queued"):
            if self._current is None:
                turn = self._ahead.popleft()
                self._begun[turn.id], self._current = turn, (turn.id, AnswerView(self.page))
                settled += self._prompt(turn, width)
            id, view = self._current
            drawing = view.draw(self._begun[id], width - 2)
            settled += prefixed(drawing.settled, MARGIN)
            self._live = prefixed(drawing.live, MARGIN)
            if not view.done:
                break
            self._current = None
        return Drawing(settled, self._live)

    def _follow_branch(self) -> list[Line]:
        """Forget the turns that left the branch, and line up those that joined its end."""
        self._branch = branch = self._model.turns
        self._begun = {turn.id: turn for turn in branch if turn.id in self._begun}
        newest = max((turn.position for turn in self._begun.values()), default=-1)
        self._ahead = deque(t for t in branch if t.id not in self._begun and t.position > newest)
        return self._leave_turn() if self._current and self._current[0] not in self._begun else []

    def _leave_turn(self) -> list[Line]:
        shown, self._live, self._current = self._live, [], None
        return shown

    def _heading(self, width: int) -> list[Line]:
        model = self._model
        line = [label(model.title or "Inkset", theme.STRONG)]
        line += [Segment("\nLive at ", theme.FAINT), address(self.page)]
        if model.has_older:
            line.append(Segment("\nIt has earlier turns: /older shows them.", theme.FAINT))
        # An address is left whole for as long as it fits, so that it can be copied.
        return [[], *hanging(Segment("◆ ", theme.ACCENT), line, width)]

    def _prompt(self, turn: Turn, width: int) -> list[Line]:
        notes = [f"+ {labels.part_summary(part)}" for part in turn.prompt.files]
        number, siblings = self._model.standing(turn)
        if siblings > 1:
            notes.append(f"Branch {number} of {siblings}")
        pieces = [span(turn.prompt.text.strip("\n"), theme.STRONG)] if turn.prompt.text else []
        pieces += [label(note, theme.FAINT) for note in notes]
        line = [segment for piece in pieces for segment in (Segment("\n"), piece)][1:]
        return [[], *hanging(Segment("› ", theme.HEADING), line, width)]
