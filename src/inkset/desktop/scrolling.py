"""A centred column that follows its end until the reader scrolls up, and then holds their place."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QScrollArea, QSizePolicy, QWidget

from inkset.desktop.controls import STRETCH, column
from inkset.desktop.text.view import TextView

SCROLL_BAR = 12  # as in style.qss
_COLUMN = 740
_SLACK = 6
_NESTED_LAYOUTS = 10


def side_margin(width: int) -> int:
    return max((width - _COLUMN) // 2, 26)


class Scroller(QScrollArea):
    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows = column(gap=18)
        self.following = True
        self._anchor: tuple[QWidget, int] | None = None  # a row, and how far it is scrolled past
        self._adjusting = False
        self._content = QWidget()
        self._content.setLayout(column(self.rows, STRETCH, gap=0))
        self._content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setWidget(self._content)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # A bar that came and went would wrap every line anew.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.bar = self.verticalScrollBar()
        self.bar.setSingleStep(28)
        self.bar.rangeChanged.connect(lambda *_: self._on_range())
        self.bar.valueChanged.connect(lambda _: self._on_value())

    @property
    def adrift(self) -> bool:
        """Whether the row that held the reader's place has gone."""
        return not (self.following or self._anchor)

    def follow(self) -> None:
        self.following, self._anchor = True, None
        self._keep_place()

    def hold(self, row: QWidget, past: int) -> None:
        """Keep a row with its top this far above the view's."""
        self.following, self._anchor = False, (row, past)
        self._keep_place()

    def stay(self) -> None:
        """Keep what is in view where it is."""
        value = self.bar.value()
        items = map(self.rows.itemAt, range(self.rows.count()))
        rows = (row for item in items if item and (row := item.widget()) and row.isVisible())
        top = next((row for row in rows if row.geometry().bottom() > value), None)
        self.following, self._anchor = False, (top, value - top.y()) if top else None

    def release(self, row: QWidget) -> None:
        """Say that a row is about to go."""
        if self._anchor and self._anchor[0] is row:
            self._anchor = None

    def settle(self) -> None:
        """Finish laying out, so that the scroll bar is true."""
        for _ in range(_NESTED_LAYOUTS):  # a change of height climbs one of them each time
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)

    def turn_page(self, direction: int) -> None:
        self.bar.setValue(self.bar.value() + direction * self.bar.pageStep() * 7 // 8)

    def resizeEvent(self, event: QResizeEvent) -> None:
        side = side_margin(self.viewport().width())
        self._content.setContentsMargins(side, 22, side, 18)
        super().resizeEvent(event)

    def _on_range(self) -> None:
        focused = QApplication.focusWidget()
        if self.following and isinstance(focused, TextView) and focused.selecting:
            self.stay()  # text must not slide away under the pointer
        self._keep_place()

    def _keep_place(self) -> None:
        self._adjusting = True
        if self.following:
            self.bar.setValue(self.bar.maximum())
        elif self._anchor:
            self.bar.setValue(self._anchor[0].y() + self._anchor[1])
        self._adjusting = False
        self.moved.emit()

    def _on_value(self) -> None:
        if not self._adjusting:
            self.stay()
            self.following = self.bar.value() >= self.bar.maximum() - _SLACK
            self.moved.emit()
