"""One turn: its prompt, the parts of its answer, and how it ended."""

from functools import partial

from PySide6.QtWidgets import QWidget

from inkset.conversation.turns import Turn
from inkset.desktop.bindings import Bindings
from inkset.desktop.controls import STRETCH, Button, Label, column, discard, frame, row, tooltip
from inkset.desktop.footer import Footer
from inkset.desktop.parts import PartView, part_view
from inkset.desktop.prompt import PromptView
from inkset.desktop.text.plain import PlainView


class TurnView(QWidget):
    def __init__(self, bindings: Bindings, turn: Turn) -> None:
        super().__init__()
        self.turn = turn
        self.prompt = PromptView(bindings, turn)
        self._bindings = bindings
        self._views: dict[str, PartView] = {}
        self._parts = column(gap=10)
        self._activity = Label(role="muted")
        self._footer = Footer(bindings, turn)
        self._failure: QWidget | None = None
        self._follow_ups: QWidget | None = None
        self._layout = column(self.prompt, self._parts, self._activity, self._footer, gap=8)
        self.prompt.setContentsMargins(0, 0, 0, 6)
        self.setLayout(self._layout)
        self.setObjectName("turn")
        self.show_answer()
        self.show_standing()

    def show_answer(self, changed_part: str = "") -> None:
        """Draw one part again, and any that are new."""
        if view := self._views.get(changed_part):
            view.refresh()
        for part in self.turn.answer.parts[len(self._views) :]:
            if self._views:  # it is the newest no longer
                next(reversed(self._views.values())).refresh()
            self._views[part.id] = view = part_view(self._bindings, self.turn, part)
            self._parts.addWidget(view)
            view.refresh()
        waiting = self.turn.state == "running" and not self._views
        activity = self.turn.answer.status or ("Thinking…" if waiting else "")
        self._activity.show_text(activity)
        self._activity.setVisible(bool(activity))

    def show_standing(self) -> None:
        """Draw what depends on the turn's state, and on its place among the others."""
        chat, turn = self._bindings.chat, self.turn
        self.prompt.refresh()
        self._footer.refresh()
        if turn.error and not self._failure:
            self._failure = self._failure_card(turn.error.message, retry=turn.error.retryable)
            self._layout.insertWidget(self._layout.indexOf(self._footer), self._failure)
        suggests = turn.ended and turn.answer.follow_ups and turn is chat.turns[-1]
        if suggests and not self._follow_ups:
            self._follow_ups = frame(column(*map(self._follow_up, turn.answer.follow_ups), gap=6))
            self._layout.addWidget(self._follow_ups)
        elif self._follow_ups and not suggests:
            discard(self._follow_ups)
            self._follow_ups = None

    def _failure_card(self, message: str, *, retry: bool) -> QWidget:
        line = row(PlainView(message, ink="bad"), gap=12, around=(14, 8, 8, 8))
        if retry:
            line.addWidget(Button("Retry", self._footer.retry))
        return frame(line, "alarm")

    def _follow_up(self, prompt: str) -> QWidget:
        say = partial(self._bindings.chat.say, prompt)
        offer = Button(prompt, lambda: self._bindings.start(say()), "offer")
        offer.setToolTip(tooltip(prompt))  # a long one is cut off
        return frame(row(offer, STRETCH))
