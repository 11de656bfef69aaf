"""The widget that shows a sheet, and lets its reader select, copy and follow links."""

from PySide6.QtCore import QEvent, QPoint, QPointF, QSize, Qt, QTextBoundaryFinder, QTimer
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QApplication, QScrollArea, QSizePolicy, QWidget

from inkset.desktop import theme
from inkset.desktop.controls import ancestor, copy, open_link, popup, tooltip
from inkset.desktop.text.bands import Band, CodeBand
from inkset.desktop.text.sheet import END, START, Position, Sheet
from inkset.display.markdown import Image, Link

_LONGEST_WORD = 100


class TextView(QWidget):
    """Edit `sheet`, then call `redraw`. The view takes the height that its text needs."""

    def __init__(self) -> None:
        super().__init__()
        self.sheet = Sheet()
        self._anchor = self._cursor = START
        self._pressed: QPoint | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_StaticContents)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(0)

    @property
    def selected_text(self) -> str:
        return self.sheet.text(*sorted((self._anchor, self._cursor)))

    @property
    def selecting(self) -> bool:
        return self._pressed is not None and self._anchor != self._cursor

    def redraw(self) -> None:
        # A hidden view has no width yet. It is laid out when it is shown.
        if self.isVisible():
            changed = self.sheet.lay_out(self.width(), theme.colors())
            if changed is not None:
                self.setFixedHeight(self.sheet.height)
                self.update(0, changed, self.width(), self.height() - changed)

    def select(self, anchor: Position, cursor: Position) -> None:
        self._anchor, self._cursor = anchor, cursor
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(0, self.sheet.height)

    def showEvent(self, event: QEvent) -> None:
        self.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.redraw()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.redraw()

    def paintEvent(self, event: QPaintEvent) -> None:
        visible = range(event.rect().top(), event.rect().bottom() + 1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            start, end = sorted((self._anchor, self._cursor))
            self.sheet.paint(painter, visible, theme.colors(), start, end)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            here = self._position(event.position())
            extends = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._pressed = event.position().toPoint()
            self.select(self._anchor if extends else here, here)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self._pressed is None:
            target = self._target(point)
            shapes = Qt.CursorShape
            self.setCursor(shapes.PointingHandCursor if target else shapes.IBeamCursor)
            self.setToolTip(tooltip(target.url) if isinstance(target, Link | Image) else "")
            return
        self.select(self._anchor, self._position(event.position()))
        if (area := ancestor(self, QScrollArea)) and (content := area.widget()):
            area.ensureVisible(0, self.mapTo(content, point).y(), 0, 8)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed = self._pressed, None
        point = event.position().toPoint()
        if (
            pressed is None
            or (point - pressed).manhattanLength() > QApplication.startDragDistance()
        ):
            return
        match self._target(point):
            case Link(url) | Image(url):
                open_link(url)
            case CodeBand() as band:
                copy(band.flows[0].spans.text())
                self._mark_copied(band, True)
                QTimer.singleShot(1500, self, lambda: self._mark_copied(band, False))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._pressed = None
        here = self._position(event.position())
        if flow := self.sheet.flow_at(here):
            start = max(here.offset - _LONGEST_WORD, 0)
            near = flow.spans.between(start, here.offset + _LONGEST_WORD)
            text = "".join(span.text for _, span in near)
            words = QTextBoundaryFinder(QTextBoundaryFinder.BoundaryType.Word, text)
            words.setPosition(min(here.offset - start, len(text) - 1))
            last, first = words.toNextBoundary(), words.toPreviousBoundary()
            self.select(here._replace(offset=start + first), here._replace(offset=start + last))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self._copy()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.select(START, END)
        else:
            event.ignore()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        reasons = Qt.FocusReason
        if event.reason() not in (reasons.PopupFocusReason, reasons.ActiveWindowFocusReason):
            self.select(START, START)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = popup(self)
        menu.addAction("Copy", self._copy).setEnabled(self._anchor != self._cursor)
        if isinstance(target := self._target(event.pos()), Link | Image):
            menu.addAction("Copy link", lambda: copy(target.url))
        menu.addAction("Select all", lambda: self.select(START, END))
        menu.popup(event.globalPos())

    def _copy(self) -> None:
        if text := self.selected_text:
            copy(text)

    def _mark_copied(self, band: CodeBand, copied: bool) -> None:
        band.copied = copied
        self.update(band.copy_button)

    def _position(self, point: QPointF) -> Position:
        return self.sheet.position_at(point.x(), point.y())

    def _target(self, point: QPoint) -> Link | Image | Band | None:
        """What a click here would act on."""
        band = self.sheet.band_at(point.y())
        if isinstance(band, CodeBand) and band.copy_button.contains(point):
            return band
        if band and (flow := self.sheet.flow_at(self._position(QPointF(point)))):
            span = flow.span_at(point.x() - flow.x, point.y() - band.top - flow.y)
            return span.target if span else None
        return None
