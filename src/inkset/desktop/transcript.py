"""The turns of the branch on show. Only those that the reader has come near have widgets."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QWidget

from inkset.conversation.events import EngineEvent
from inkset.conversation.reducer import Change
from inkset.desktop.bindings import Bindings
from inkset.desktop.controls import STRETCH, Button, Label, column, discard, frame, row
from inkset.desktop.icons import logo
from inkset.desktop.scrolling import Scroller
from inkset.desktop.turn import TurnView
from inkset.display.labels import CONNECTING
from inkset.display.timing import RenderLoop

_STEP = 8  # turns that get their widgets together
_MOST_WHILE_FOLLOWING = 40
_EVERY_TURN = ("", "")


class Transcript(Scroller):
    released_focus = Signal()

    def __init__(self, bindings: Bindings) -> None:
        super().__init__()
        self._bindings, self._chat = bindings, bindings.chat
        self._views: dict[str, TurnView] = {}
        self._at_end = True  # whether the branch's last turn has a view
        self._loading = False
        self.setAccessibleName("Conversation")
        self._welcome = _welcome(self)
        self._latest = Button("Go to the latest", self.show_latest, "round", "bottom")
        self._latest.setParent(self)
        self._reach = QTimer(self, singleShot=True, interval=30)
        self._reach.timeout.connect(self._reach_further)
        self.moved.connect(self._on_moved)
        # A mark is a turn's id, with a part's if one has changed.
        self._renders: RenderLoop[tuple[str, str]] = RenderLoop(self._render)
        bindings.on_exit.callback(self._renders.cancel)
        bindings.on_exit.callback(self._chat.applied.listen(self._on_applied))
        bindings.watch(self._chat, "conversation_id", self.show_latest)
        bindings.watch(self._chat, "turns", self._show_turns)
        bindings.watch(self._chat, "turns status meter", self._on_standing)

    def show_latest(self) -> None:
        if not self._at_end:
            self._show(len(self._chat.turns) - _STEP, len(self._chat.turns))
        self.follow()

    def reveal(self, turn: str) -> None:
        ids = [each.id for each in self._chat.turns]
        if turn in ids:
            if turn not in self._views:
                self._show(ids.index(turn) - 1, ids.index(turn) + _STEP)
            self.hold(self._views[turn], -16)

    def flush(self) -> None:
        """Draw now what the next render would."""
        self._renders.flush()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._welcome.setGeometry(self.viewport().geometry())
        self._latest.setGeometry(self.viewport().width() // 2 - 16, self.height() - 44, 32, 32)

    def _span(self) -> tuple[int, int]:
        """The range of the branch's turns that have views, or else its last few."""
        turns = self._chat.turns
        shown = [index for index, turn in enumerate(turns) if turn.id in self._views]
        if not shown:
            return len(turns) - _STEP, len(turns)
        return shown[0], len(turns) if self._at_end else shown[-1] + 1

    def _show_turns(self) -> None:
        start, stop = self._span()
        if self.following:
            start = max(start, stop - _MOST_WHILE_FOLLOWING)
        before = set(self._views)
        self._show(start, min(stop, start + len(before) + _MOST_WHILE_FOLLOWING))
        fork = next((view for id, view in self._views.items() if id not in before), None)
        if fork and not fork.turn.ended and not before <= self._views.keys():  # a retry or an edit
            self.show_latest()
        elif fork and self.adrift:
            self.reveal(fork.turn.id)

    def _show(self, start: int, stop: int) -> None:
        turns = self._chat.turns[max(start, 0) : stop]
        self._at_end = stop >= len(self._chat.turns)
        wanted = {turn.id: turn for turn in turns}
        for id, view in list(self._views.items()):
            if wanted.get(id) is not view.turn:
                if (focused := self.window().focusWidget()) and view.isAncestorOf(focused):
                    self.released_focus.emit()
                self.release(view)
                discard(self._views.pop(id))
        for index, turn in enumerate(turns):
            if turn.id not in self._views:
                view = self._views[turn.id] = TurnView(self._bindings, turn)
                view.prompt.edit_ended.connect(self.released_focus)
                self.rows.insertWidget(index, view)
        self._on_moved()

    def _on_moved(self) -> None:
        above_end = self.bar.value() < self.bar.maximum()
        self._latest.setVisible(not self._at_end or (above_end and not self.following))
        if not self._reach.isActive():
            self._reach.start()

    def _reach_further(self) -> None:
        self.settle()
        start, stop = self._span()
        near = self.viewport().height()
        if not self._at_end and self.bar.value() > self.bar.maximum() - near:
            self.stay()
            self._show(start, stop + _STEP)
        elif self.bar.value() < near and start > 0:
            self._show(start - _STEP, stop)
        elif self.bar.value() < near and self._chat.has_older and not self._loading:
            self._loading = True
            self._bindings.start(self._load_older())

    async def _load_older(self) -> None:
        try:
            await self._chat.load_older()
        finally:
            self._loading = False

    def _on_standing(self) -> None:
        self._welcome.setVisible(not self._chat.turns and self._chat.status != CONNECTING)
        self._renders.mark(_EVERY_TURN)

    def _on_applied(self, change: Change) -> None:
        if isinstance(change.event, EngineEvent):
            self._renders.mark(_EVERY_TURN)
        if change.turn:
            self._renders.mark((change.turn.id, ""))
            for part in filter(None, (change.part, *change.closed)):
                self._renders.mark((change.turn.id, part.id))

    def _render(self, marks: list[tuple[str, str]]) -> None:
        for turn, part in marks:
            if not turn:
                for each in self._views.values():
                    each.show_standing()
            elif view := self._views.get(turn):
                view.show_answer(part)


def _welcome(parent: QWidget) -> QWidget:
    mark = QLabel()
    mark.setPixmap(logo().pixmap(48))
    hint = "Enter sends, and Shift+Enter breaks the line. Drop a file to attach it."
    lines = (mark, Label("What shall we work on?", "welcome"), Label(hint, "muted"))
    welcome = frame(
        column(STRETCH, *(row(STRETCH, line, STRETCH) for line in lines), STRETCH, gap=12)
    )
    welcome.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    welcome.setParent(parent)
    return welcome
