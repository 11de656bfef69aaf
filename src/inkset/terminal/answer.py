"""An answer as rows: its parts in order, then its sources, its follow-ups and its outcome."""

from collections import deque
from dataclasses import dataclass, field

from rich.segment import Segment

from inkset.conversation.messages import Part
from inkset.conversation.turns import Turn
from inkset.display import labels
from inkset.terminal import theme
from inkset.terminal.lines import Drawing, Line, hanging, label, mark
from inkset.terminal.parts import PartView, sources, view_of

_TALLEST_SCREEN = 200


@dataclass
class _Slot:
    index: int  # in the answer's parts, which a reload replaces
    view: PartView
    held: list[Line] = field(default_factory=list)  # settled, behind a part that is not
    live: list[Line] = field(default_factory=list)
    begun: bool = False


class AnswerView:
    """Each block of rows that it draws starts with a blank one."""

    def __init__(self, page: str) -> None:
        self.done = False
        self._page = page
        self._slots: deque[_Slot] = deque()
        self._seen = 0

    def draw(self, turn: Turn, width: int) -> Drawing:
        parts = turn.answer.parts
        for index in range(self._seen, len(parts)):
            if parts[index].kind != "citation":
                self._slots.append(_Slot(index, view_of(parts[index], self._page)))
        self._seen = len(parts)
        for slot in self._slots:
            if not slot.view.done:
                settled, slot.live = slot.view.draw(parts[slot.index], width)
                slot.held += settled
        self._join_finished()
        settled = self._settle(turn, width)
        if turn.ended:
            self.done = True
            return Drawing(settled + _ending(turn, width), [])
        live: list[Line] = []
        for slot in self._slots:
            if rows := slot.held[-_TALLEST_SCREEN:] + slot.live:
                live += rows if slot.begun else [[], *rows]
        return Drawing(settled, live)

    def _join_finished(self) -> None:
        """So that a drawing costs the same, however many parts wait behind an open one."""
        slots: deque[_Slot] = deque()
        for slot in self._slots:
            if len(slots) > 1 and slot.view.done and slots[-1].view.done:
                slots[-1].held += [[], *slot.held] if slots[-1].held and slot.held else slot.held
            else:
                slots.append(slot)
        self._slots = slots

    def _settle(self, turn: Turn, width: int) -> list[Line]:
        def yields(slot: _Slot) -> bool:
            return not slot.view.done and slot.view.yields(turn.answer.parts[slot.index], turn)

        settled: list[Line] = []
        while self._slots:
            head = self._slots[0]
            aside = yields(head) and not all(map(yields, self._slots))
            rows, head.held = head.held + (head.view.step_aside(width) if aside else []), []
            if rows:
                settled += rows if head.begun else [[], *rows]
                head.begun = True
            if not (aside or head.view.done):
                break
            self._slots.popleft()
            if aside:
                held, live = head.view.draw(turn.answer.parts[head.index], width)
                self._slots.append(_Slot(head.index, head.view, held, live))
        return settled


def _ending(turn: Turn, width: int) -> list[Line]:
    answer = turn.answer
    citations: list[Part] = [part for part in answer.parts if part.kind == "citation"]
    arrow = Segment("↳ ", theme.ACCENT)
    follow_ups = [row for text in answer.follow_ups for row in hanging(arrow, [label(text)], width)]
    status = labels.turn_status(turn)
    words = [label(status.text, theme.TONES["bad"] if status.tone == "bad" else theme.FAINT)]
    for fact in labels.footer(answer):
        words += [Segment(" · ", theme.FAINT), label(fact, theme.FAINT)]
    blocks = [sources(citations, width), follow_ups, hanging(mark(status.tone), words, width)]
    return [row for block in blocks if block for row in ([], *block)]
