"""Small widgets and layouts. Whatever text they are given stays text."""

from collections.abc import Callable
from html import escape
from typing import TypeVar

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication, QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QLabel, QMenu, QPushButton, QWidget

from inkset.desktop.icons import icon

W = TypeVar("W", bound=QWidget)
Margins = tuple[int, int, int, int]
STRETCH = None
_LONGEST_LINE = 300


class Label(QLabel):
    """One line, which ends in an ellipsis where it has no room."""

    def __init__(self, text: str = "", role: str = "", name: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setObjectName(name)
        self.show_text(text)

    def show_text(self, text: str, tone: str = "") -> None:
        self.setText(one_line(text))
        if tone != (self.property("tone") or ""):
            self.setProperty("tone", tone)
            self.style().polish(self)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        room, whole = self.contentsRect(), self.text()
        text = self.fontMetrics().elidedText(whole, Qt.TextElideMode.ElideRight, room.width() + 1)
        self.setToolTip("" if text == whole else tooltip(whole))
        with QPainter(self) as painter:
            painter.drawText(room, self.alignment(), text)


class Button(QPushButton):
    """With only a `symbol` to show, its text is its tooltip."""

    def __init__(
        self,
        text: str,
        action: Callable[[], object],
        role: str = "",
        symbol: str = "",
        *,
        worded: bool = False,
    ) -> None:
        super().__init__()
        self._worded = worded or not symbol
        self.setProperty("role", role)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the caret where it is
        self.clicked.connect(lambda: action())
        if symbol:
            self.setIcon(icon(symbol))
        self.show_text(text)

    def show_text(self, text: str) -> None:
        self.setAccessibleName(text)
        if self._worded:
            self.setText(one_line(text).replace("&", "&&"))
        else:
            self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(160, 1000))


def row(
    *items: QWidget | QBoxLayout | None, gap: int = 6, around: Margins | None = None
) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, items, gap, around)


def column(
    *items: QWidget | QBoxLayout | None, gap: int = 8, around: Margins | None = None
) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, gap, around)


def frame(layout: QBoxLayout, role: str = "") -> QFrame:
    framed = QFrame()
    framed.setProperty("role", role)
    framed.setLayout(layout)
    return framed


def discard(widget: QWidget) -> None:
    widget.hide()
    if (parent := widget.parentWidget()) and (layout := parent.layout()):
        layout.removeWidget(widget)
    widget.deleteLater()


def popup(parent: QWidget) -> QMenu:
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def ancestor(widget: QWidget, kind: type[W]) -> W | None:
    parent = widget.parentWidget()
    return parent if parent is None or isinstance(parent, kind) else ancestor(parent, kind)


def one_line(text: str) -> str:
    return " ".join(text[:_LONGEST_LINE].split()) + ("…" if len(text) > _LONGEST_LINE else "")


def tooltip(text: str) -> str:
    """Qt takes a tooltip for HTML if it looks like it, so this one always is."""
    wrapping = "normal" if len(text) > 60 else "pre"
    return f'<p style="white-space: {wrapping}">{escape(one_line(text))}</p>'


def copy(text: str) -> None:
    QGuiApplication.clipboard().setText(text)


def is_link(url: str) -> bool:
    """Any other scheme could start a program."""
    return QUrl(url).scheme() in ("http", "https", "mailto")


def open_link(url: str) -> None:
    if is_link(url):
        QDesktopServices.openUrl(QUrl(url))


def _box(
    direction: QBoxLayout.Direction,
    items: tuple[QWidget | QBoxLayout | None, ...],
    gap: int,
    around: Margins | None,
) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setSpacing(gap)
    box.setContentsMargins(*around or (0, 0, 0, 0))
    for item in items:
        if item is STRETCH:
            box.addStretch(1)
        elif isinstance(item, QWidget):
            box.addWidget(item)
        else:
            box.addLayout(item)
    return box
