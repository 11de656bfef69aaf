"""The box in which a prompt is written."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QMimeData, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy

from inkset.desktop.attaching import attach_from, has_attachments
from inkset.desktop.bindings import Bindings

_MOST_LINES = 10


class Editor(QPlainTextEdit):
    """Grows with its text. Enter submits it, and Shift+Enter breaks the line."""

    def __init__(self, name: str, submit: Callable[[], object]) -> None:
        super().__init__()
        self._submit = submit
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setTabChangesFocus(True)
        self.document().documentLayout().documentSizeChanged.connect(lambda _: self._fit())

    @property
    def text(self) -> str:
        # `toPlainText` would turn a no-break space into a space.
        return self.document().toRawText().replace("\u2029", "\n")

    def show_text(self, text: str) -> None:
        if text != self.text:
            self.setPlainText(text)
            self.moveCursor(QTextCursor.MoveOperation.End)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        composing = self.textCursor().block().layout().preeditAreaText()
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.matches(QKeySequence.StandardKey.InsertLineSeparator):
            self.insertPlainText("\n")
            self.ensureCursorVisible()
        elif not composing:
            self._submit()

    def showEvent(self, event: QEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        lines = min(max(round(self.document().size().height()), 1), _MOST_LINES)
        margins = 2 * round(self.document().documentMargin()) + 2
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + margins)


class DraftEditor(Editor):
    """Bound to the draft, to which it attaches the files and images that are pasted."""

    def __init__(self, bindings: Bindings, submit: Callable[[], object]) -> None:
        super().__init__("Message", submit)
        self._bindings, chat = bindings, bindings.chat
        self.setPlaceholderText("Message")
        self.setAcceptDrops(False)  # the window takes them
        self.textChanged.connect(lambda: setattr(chat, "input", self.text))
        bindings.watch(chat, "input", lambda: self.show_text(chat.input))

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return has_attachments(source) or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if has_attachments(source):
            attach_from(self._bindings, source)
        else:
            super().insertFromMimeData(source)
