"""A tool call: its arguments, its progress, its result, and the approval that it may need."""

from contextlib import suppress

import msgspec
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar

from inkset.desktop.controls import STRETCH, Button, Label, column, frame, row
from inkset.desktop.parts.view import Fold, PartView
from inkset.desktop.text import looks
from inkset.desktop.text.bands import color_code
from inkset.desktop.text.plain import PlainView
from inkset.desktop.text.spans import Span
from inkset.display.labels import call_status
from inkset.display.markdown.highlight import LONGEST_CODE


class CallView(PartView):
    """Folded, it has a line of the arguments and a line of the result."""

    def build(self) -> None:
        self._drawn = 0  # characters of the arguments
        self._whole = False
        self._arguments, self._result = PlainView(face=looks.CODE), PlainView(face=looks.CODE)
        self._outcome = frame(column(Label("Result", "small"), self._result, gap=2))
        arguments = column(Label("Arguments", "small"), self._arguments, gap=2)
        body = frame(column(arguments, self._outcome, around=(8, 0, 0, 4)))
        self._fold = Fold(self.part.call.name if self.part.call else "Tool", body, "heading")
        self._fold.clicked.connect(self.refresh)
        self._brief, self._state = Label(role="muted"), Label("", "small", "call-state")
        self._state.setMinimumWidth(110)
        self._state.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._news = Label(role="muted")
        self._bar = QProgressBar(maximum=1000, textVisible=False)
        self._bar.setFixedWidth(120)
        self._progress = frame(row(self._news, STRETCH, self._bar, around=(26, 0, 0, 2)))
        self._question = PlainView()
        decline = Button("Decline", lambda: self._decide(False))
        approve = Button("Approve", lambda: self._decide(True), "primary")
        self._approval = frame(row(self._question, decline, approve, gap=8, around=(8, 4, 0, 6)))
        head = row(self._fold, self._brief, STRETCH, self._state)
        self.setProperty("role", "card")
        self.setLayout(
            column(head, body, self._progress, self._approval, gap=2, around=(6, 5, 12, 5))
        )

    def refresh(self) -> None:
        if (call := self.part.call) is None:
            return
        waiting = call.state == "waiting"
        self._fold.suggest(waiting or call.state == "failed")
        if waiting and self._approval.isHidden():  # nobody should approve what they have not seen
            self._fold.set_open(True)
        opened = self._fold.is_open
        self._state.show_text(*call_status(call))
        self._brief.show_text("" if opened else self.part.text)
        if opened:
            self._show_arguments()
            self._result.set_text(call.result or "")
        self._outcome.setVisible(call.result is not None)
        running = call.state == "running"
        news = call.progress if running else "" if opened else call.result or ""
        measured = running and call.fraction is not None
        self._news.show_text(news)
        self._bar.setValue(round(1000 * min(1, max(0, call.fraction or 0))))
        self._bar.setVisible(measured)
        self._progress.setVisible(bool(news) or measured)
        self._question.set_text(call.question or f"Run {call.name}?")
        self._approval.setVisible(waiting)

    def _show_arguments(self) -> None:
        text = self.part.text
        if len(text) > self._drawn:
            self._arguments.append(Span(text[self._drawn :]))
            self._drawn = len(text)
        if not (self.part.streaming or self._whole) and len(text) <= LONGEST_CODE:
            self._whole = True
            with suppress(msgspec.DecodeError, RecursionError):  # then they stay as they came
                text = msgspec.json.format(text)
                self._arguments.set_text(text)
                color_code(self._arguments.flow, text, "json")
                self._arguments.append()

    def _decide(self, approved: bool) -> None:
        self.bindings.start(self.bindings.chat.decide(self.turn, self.part.id, approved))
