"""A prompt in its bubble, which can be edited into a sibling, or withdrawn from the queue."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from inkset.conversation.turns import Turn
from inkset.desktop.bindings import Bindings
from inkset.desktop.controls import STRETCH, Button, Label, column, discard, frame, row
from inkset.desktop.editor import Editor
from inkset.desktop.parts.images import ImageView
from inkset.desktop.text import looks
from inkset.desktop.text.plain import PlainView
from inkset.display import labels

_WIDEST = 560


class PromptView(QWidget):
    edit_ended = Signal()

    def __init__(self, bindings: Bindings, turn: Turn) -> None:
        super().__init__()
        self._bindings, self._turn = bindings, turn
        self._form: QWidget | None = None
        self._layout = column(gap=6)
        self.setLayout(self._layout)
        for part in turn.prompt.files:
            if part.kind == "image":
                file: QWidget = ImageView(bindings, turn, part, tallest=180)
            else:
                file = frame(row(Label(labels.part_summary(part)), around=(12, 7, 12, 7)), "card")
            self._layout.addLayout(row(STRETCH, file))
        self._edit = Button("Edit", self._begin_edit, "quiet", "edit")
        self._withdraw = Button(
            "Withdraw", lambda: bindings.start(bindings.chat.withdraw(turn)), "link"
        )
        self._queued = Label(role="muted")
        line = row(STRETCH, self._queued, self._withdraw, self._edit)
        if turn.prompt.text:
            text = PlainView(turn.prompt.text, looks.BODY)
            text.setObjectName("prompt")
            text.hug(_WIDEST)
            line.addWidget(frame(row(text, around=(15, 8, 15, 8)), "bubble"))
        self._bubble = frame(line)
        self._layout.addWidget(self._bubble)

    def refresh(self) -> None:
        queued = self._turn.state == "queued"
        self._queued.show_text(labels.turn_status(self._turn).text if queued else "")
        self._withdraw.setVisible(queued)
        self._edit.setVisible(not queued)
        self._edit.setEnabled(self._bindings.chat.under_way is None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._form and event.key() == Qt.Key.Key_Escape:
            self._end_edit()
        else:
            event.ignore()

    def _begin_edit(self) -> None:
        def submit() -> None:
            if editor.text.strip() or self._turn.prompt.files:
                self._bindings.start(self._send(form, editor.text))

        editor = Editor("Edited message", submit)
        buttons = row(
            STRETCH, Button("Cancel", self._end_edit), Button("Resend", submit, "primary")
        )
        self._form = form = frame(column(editor, buttons, around=(10, 8, 8, 8)), "input")
        self._layout.addWidget(form)
        self._bubble.hide()
        form.show()
        editor.show_text(self._turn.prompt.text)
        editor.setFocus()

    async def _send(self, form: QWidget, text: str) -> None:
        if not form.isEnabled():
            return
        self.edit_ended.emit()
        form.setEnabled(False)
        sent = await self._bindings.chat.edit(self._turn, text)
        if isValid(form):  # the new sibling may have taken this turn's place already
            form.setEnabled(True)
            if sent:
                self._end_edit()

    def _end_edit(self) -> None:
        if self._form:
            self.edit_ended.emit()
            discard(self._form)
            self._form = None
            self._bubble.show()
