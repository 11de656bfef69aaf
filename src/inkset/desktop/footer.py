"""The line under an answer: copy, retry, its branches, and the facts of its outcome."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from inkset.conversation.turns import Turn
from inkset.desktop.bindings import Bindings
from inkset.desktop.controls import STRETCH, Button, Label, copy, frame, row
from inkset.desktop.icons import icon
from inkset.display import labels


class Footer(QWidget):
    def __init__(self, bindings: Bindings, turn: Turn) -> None:
        super().__init__()
        self._bindings, self._turn, chat = bindings, turn, bindings.chat
        self._copy = Button("Copy the answer", self._copy_answer, "quiet", "copy")
        self._retry = Button("Retry", self.retry, "quiet", "retry")
        self._earlier = Button("Previous branch", lambda: chat.switch(turn, -1), "quiet", "left")
        self._later = Button("Next branch", lambda: chat.switch(turn, 1), "quiet", "right")
        self._place, self._facts = Label("", "small", "branch"), Label("", "small", "outcome")
        self._facts.setContentsMargins(8, 0, 0, 0)
        self._branches = frame(row(self._earlier, self._place, self._later, gap=0))
        self.setLayout(row(self._copy, self._retry, self._branches, self._facts, STRETCH, gap=0))

    def refresh(self) -> None:
        chat, turn = self._bindings.chat, self._turn
        number, siblings = chat.standing(turn)
        self._branches.setVisible(siblings > 1)
        self._place.show_text(f"{number} / {siblings}")
        self._earlier.setEnabled(number > 1)
        self._later.setEnabled(number < siblings)
        self._copy.setVisible(turn.ended and bool(turn.answer.parts))
        self._retry.setVisible(turn.ended and not turn.error)  # a failure's card has its own
        self._retry.setEnabled(chat.under_way is None)
        status = chat.status_of(turn)
        facts = [labels.brief(status).text, *labels.footer(turn.answer)]
        if chat.meter and turn.id in chat.meter.left_out:
            facts.insert(1, "No longer reaches the model")
        unconfirmed = status == labels.UNCONFIRMED
        self._facts.show_text(" · ".join(facts), status.tone if unconfirmed else "")
        self._facts.setVisible(turn.ended or unconfirmed)
        self.setVisible(turn.ended or unconfirmed or siblings > 1)

    def retry(self) -> None:
        self._bindings.start(self._bindings.chat.retry(self._turn))

    def _copy_answer(self) -> None:
        copy(self._turn.answer.text)
        self._copy.setIcon(icon("done"))
        QTimer.singleShot(1500, self, lambda: self._copy.setIcon(icon("copy")))
