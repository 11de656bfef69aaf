"""The bar above a conversation: its title, its id, and its menu."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup, QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QMenu

from inkset.desktop import keeping
from inkset.desktop.bindings import Bindings
from inkset.desktop.controls import STRETCH, Button, Label, copy, open_link, popup, row
from inkset.desktop.text import looks
from inkset.desktop.theme import APPEARANCES, Theme


class Header(QFrame):
    def __init__(self, bindings: Bindings, theme: Theme, toggle_list: Callable[[], None]) -> None:
        super().__init__()
        self._bindings, self._theme = bindings, theme
        self.setObjectName("header")
        chat, title = bindings.chat, Label(role="strong", name="title")
        toggle = Button("Show or hide the conversations", toggle_list, "quiet", "sidebar")
        self._menu = Button("Menu", self._open_menu, "quiet", "menu")
        self.setLayout(
            row(toggle, title, STRETCH, _IdField(bindings), self._menu, around=(10, 8, 10, 8))
        )
        bindings.watch(chat, "title", lambda: title.show_text(chat.title or "New conversation"))

    def rename(self) -> None:
        bindings, chat = self._bindings, self._bindings.chat
        if chat.turns:
            bindings.start(keeping.rename(bindings, self, chat.conversation_id, chat.title))

    def _open_menu(self) -> None:
        bindings, chat, menu = self._bindings, self._bindings.chat, popup(self)
        menu.addAction("Open in browser", lambda: open_link(bindings.page))
        menu.addAction("Copy link", lambda: copy(bindings.page))
        menu.addSeparator()
        delete = partial(keeping.delete, bindings, self, chat.conversation_id, chat.title)
        export = partial(keeping.export, bindings, self)
        for text, action in {
            "Rename…": self.rename,
            "Export as Markdown…": lambda: bindings.start(export("markdown")),
            "Export as JSON…": lambda: bindings.start(export("json")),
        }.items():
            menu.addAction(text, action).setEnabled(bool(chat.turns))
        deleting = menu.addAction("Delete…", lambda: bindings.start(delete()))
        deleting.setEnabled(bool(chat.turns) and chat.can_switch)
        menu.addSeparator()
        self._add_appearances(menu)
        corner = self._menu.mapToGlobal(self._menu.rect().bottomRight())
        corner.setX(corner.x() - menu.sizeHint().width())
        menu.popup(corner)

    def _add_appearances(self, menu: QMenu) -> None:
        group = QActionGroup(menu)
        for appearance in APPEARANCES:
            choose = partial(self._theme.choose, appearance)
            action = menu.addAction(f"{appearance.capitalize()} theme", choose)
            action.setCheckable(True)
            action.setChecked(appearance == self._theme.appearance)
            group.addAction(action)


class _IdField(QLineEdit):
    """Enter resumes the conversation with the id that was typed."""

    def __init__(self, bindings: Bindings) -> None:
        super().__init__()
        self._chat = chat = bindings.chat
        self.setObjectName("conversation-id")
        self.setAccessibleName("Conversation id")
        self.setToolTip("The conversation's id. Enter another to resume it.")
        self.setFont(looks.font_of(looks.ID))
        self.setFixedWidth(round(looks.metrics_of(looks.ID).horizontalAdvance("0" * 32)) + 22)
        self.returnPressed.connect(lambda: bindings.start(chat.open(self.text())))
        bindings.watch(chat, "conversation_id", self._revert)
        bindings.watch(chat, "commands", lambda: self.setReadOnly(not chat.can_switch))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._revert()
        else:
            super().keyPressEvent(event)
            event.accept()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._revert()

    def _revert(self) -> None:
        self.setText(self._chat.conversation_id)
