"""The window: its panes, its keys, and what it remembers between runs."""

import asyncio

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QShortcut
from PySide6.QtWidgets import QSplitter, QWidget

from inkset.desktop.attaching import attach_from, has_attachments
from inkset.desktop.bindings import Bindings
from inkset.desktop.composer import Composer
from inkset.desktop.controls import column, frame
from inkset.desktop.header import Header
from inkset.desktop.sidebar import Sidebar
from inkset.desktop.theme import Theme
from inkset.desktop.transcript import Transcript


class Window(QWidget):
    def __init__(self, bindings: Bindings, theme: Theme, settings: QSettings) -> None:
        super().__init__()
        self.closed = asyncio.Event()
        self._bindings, self._settings = bindings, settings
        self._transcript, self._composer = Transcript(bindings), Composer(bindings)
        self._sidebar = Sidebar(bindings, self._transcript.reveal)
        header = Header(bindings, theme, self._toggle_sidebar)
        self._panes = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._panes.addWidget(self._sidebar)
        self._panes.addWidget(frame(column(header, self._transcript, self._composer, gap=0)))
        self._panes.setStretchFactor(1, 1)
        self.setLayout(column(self._panes))
        self.setAcceptDrops(True)
        self._restore()

        chat = bindings.chat
        bindings.watch(chat, "title", lambda: self.setWindowTitle(chat.title or "Inkset"))
        bindings.watch(chat, "conversation_id", self._composer.editor.setFocus)
        self._composer.sent.connect(self._transcript.show_latest)
        self._transcript.released_focus.connect(self._composer.editor.setFocus)
        for keys, action in {
            "Ctrl+N": lambda: bindings.start(chat.new_conversation()),
            "Ctrl+F": self._sidebar.begin_search,
            "Ctrl+O": self._composer.pick_files,
            "Ctrl+B": self._toggle_sidebar,
            "Ctrl+L": self._composer.editor.setFocus,
            "F2": header.rename,
            "PgUp": lambda: self._transcript.turn_page(-1),
            "PgDown": lambda: self._transcript.turn_page(1),
            "Ctrl+Q": self.close,
        }.items():
            QShortcut(keys, self).activated.connect(action)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Takes the keys that the focused widget had no use for."""
        if event.key() == Qt.Key.Key_Escape:
            self._bindings.start(self._bindings.chat.stop())
        elif event.text().strip() and event.text().isprintable():
            self._composer.editor.setFocus()
            self._composer.editor.keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if has_attachments(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        attach_from(self._bindings, event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the source would delete it
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._settings.setValue("geometry", self.saveGeometry())
        self._settings.setValue("panes", self._panes.saveState())
        self.closed.set()

    def _restore(self) -> None:
        self.setMinimumSize(760, 460)
        self.resize(1120, 780)
        self._panes.setSizes([260, 860])
        if isinstance(geometry := self._settings.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        if isinstance(panes := self._settings.value("panes"), QByteArray):
            self._panes.restoreState(panes)

    def _toggle_sidebar(self) -> None:
        self._sidebar.setVisible(self._sidebar.isHidden())
