"""The list of conversations, with its search."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget

from inkset.conversation.turns import Summary
from inkset.desktop import keeping
from inkset.desktop.bindings import Bindings
from inkset.desktop.controls import Button, column, popup, row
from inkset.desktop.summaries import SummaryPainter
from inkset.desktop.text.plain import PlainView
from inkset.display.labels import no_conversations

_SETTLE_MILLISECONDS = 120


class Sidebar(QFrame):
    def __init__(self, bindings: Bindings, reveal: Callable[[str], None]) -> None:
        super().__init__()
        self._bindings, self._reveal = bindings, reveal
        self._loading_more = False
        self.setObjectName("sidebar")
        self.setMinimumWidth(190)
        chat, conversations = bindings.chat, bindings.conversations
        new = Button(
            "New conversation",
            lambda: bindings.start(chat.new_conversation()),
            "",
            "new",
            worded=True,
        )
        self._search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self._search.setObjectName("search")
        self._search.setAccessibleName("Search")
        self._note = PlainView(ink="muted")
        self._list = self._make_list()
        top = column(
            new, self._search, row(self._note, around=(10, 0, 0, 0)), around=(12, 12, 12, 0)
        )
        self.setLayout(column(top, self._list, gap=0))

        # Keystrokes and statuses come in bursts, and one request serves a burst.
        self._refresh = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._refresh.timeout.connect(lambda: bindings.start(self._load()))
        self._search.textChanged.connect(lambda _: self._refresh.start())
        self._search.returnPressed.connect(lambda: self._open_row(0))
        bindings.watch(chat, "status title", self._refresh.start)
        bindings.watch(chat, "commands", lambda: new.setEnabled(chat.can_switch))
        bindings.watch(chat, "conversation_id", self._list.viewport().update)
        bindings.watch(conversations, "items", self._show_items)

    def begin_search(self) -> None:
        self.show()
        self._search.setFocus()
        self._search.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self._search.hasFocus():
            self._search.clear()
        elif event.key() == Qt.Key.Key_Down:
            self._list.setFocus(Qt.FocusReason.TabFocusReason)
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowActivate:  # other clients may have been busy
            self._refresh.start()
        return super().event(event)

    def _make_list(self) -> QListWidget:
        rows = QListWidget()
        rows.setObjectName("conversations")
        rows.setAccessibleName("Conversations")
        rows.setItemDelegate(SummaryPainter(self._bindings, rows))
        rows.setUniformItemSizes(True)
        rows.setMouseTracking(True)
        rows.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        rows.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        rows.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        rows.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        rows.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        rows.customContextMenuRequested.connect(self._open_menu)
        for chosen in (rows.clicked, rows.activated):
            chosen.connect(lambda index: self._open_row(index.row()))
        rows.verticalScrollBar().valueChanged.connect(self._on_scrolled)
        return rows

    async def _load(self) -> None:
        conversations = self._bindings.conversations
        await conversations.search(self._search.text().strip())
        empty = no_conversations(conversations.query)
        self._note.set_text(conversations.problem or ("" if conversations.items else empty))

    async def _load_more(self) -> None:
        try:
            await self._bindings.conversations.load_more()
        finally:
            self._loading_more = False

    def _on_scrolled(self, value: int) -> None:
        if value > self._list.verticalScrollBar().maximum() - 100 and not self._loading_more:
            self._loading_more = True
            self._bindings.start(self._load_more())

    def _show_items(self) -> None:
        items, rows = self._bindings.conversations.items, self._list
        while rows.count() > len(items):
            rows.takeItem(len(items))
        rows.addItems([""] * (len(items) - rows.count()))
        for index, summary in enumerate(items):
            rows.item(index).setText(summary.title)
        rows.viewport().update()

    def _open_row(self, number: int) -> None:
        for summary in self._bindings.conversations.items[number : number + 1]:
            self._bindings.start(self._open(summary))

    async def _open(self, summary: Summary) -> None:
        chat = self._bindings.chat
        opened = summary.id == chat.conversation_id or await chat.open(summary.id)
        if opened and summary.turn and await chat.reveal(summary.turn):
            self._reveal(summary.turn)

    def _open_menu(self, point: QPoint) -> None:
        if (number := self._list.indexAt(point).row()) < 0:
            return
        bindings, menu = self._bindings, popup(self)
        summary = bindings.conversations.items[number]
        subject = (bindings, self, summary.id, summary.title)
        menu.addAction("Rename…", lambda: bindings.start(keeping.rename(*subject)))
        deleting = menu.addAction("Delete…", lambda: bindings.start(keeping.delete(*subject)))
        deleting.setEnabled(summary.id != bindings.chat.conversation_id or bindings.chat.can_switch)
        menu.popup(self._list.viewport().mapToGlobal(point))
