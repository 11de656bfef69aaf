"""Paints a conversation in the list: its title, over its time or the text that a search found."""

from PySide6.QtCore import QDate, QDateTime, QLocale, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from inkset.desktop import theme
from inkset.desktop.bindings import Bindings
from inkset.desktop.controls import one_line
from inkset.desktop.text import looks

_Index = QModelIndex | QPersistentModelIndex
_TITLE, _DETAIL = looks.Face(1.0, 1.45), looks.Face(0.88, 1.45)
_LEAD = 14  # characters before the match, in a row that has room for about forty


class SummaryPainter(QStyledItemDelegate):
    def __init__(self, bindings: Bindings, parent: QWidget) -> None:
        super().__init__(parent)
        self._chat, self._conversations = bindings.chat, bindings.conversations

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(0, looks.line_height(_TITLE) + looks.line_height(_DETAIL) + 16)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        summary, box = self._conversations.items[index.row()], option.rect.adjusted(12, 1, -1, -1)
        current = summary.id == self._chat.conversation_id
        focused = QStyle.StateFlag.State_HasFocus in option.state
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if current or focused or QStyle.StateFlag.State_MouseOver in option.state:
            fill = theme.color("raised")
            fill.setAlphaF(1 if current else 0.55)
            painter.setBrush(fill)
            painter.setPen(theme.color("accent") if focused else fill)
            painter.drawRoundedRect(box.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
        detail = _from_match(summary.excerpt, self._conversations.query) or _when(summary.updated)
        box.adjust(10, 7, -8, 0)
        for text, face, ink in ((summary.title, _TITLE, "text"), (detail, _DETAIL, "muted")):
            metrics = looks.metrics_of(face)
            painter.setFont(looks.font_of(face))
            painter.setPen(theme.color(ink))
            line = metrics.elidedText(one_line(text), Qt.TextElideMode.ElideRight, box.width())
            painter.drawText(box.left(), box.top() + looks.baseline(face), line)
            box.translate(0, looks.line_height(face))
        painter.restore()


def _from_match(excerpt: str, query: str) -> str:
    at = excerpt.lower().find(query.lower().partition(" ")[0])
    return f"…{excerpt[at - _LEAD :]}" if at > _LEAD else excerpt


def _when(seconds: float) -> str:
    moment, locale = QDateTime.fromSecsSinceEpoch(int(seconds)), QLocale()
    match moment.date().daysTo(QDate.currentDate()):
        case 0:
            return f"Today, {moment.toString('HH:mm')}"
        case 1:
            return "Yesterday"
        case days if 1 < days < 7:
            return locale.dayName(moment.date().dayOfWeek())
    return locale.toString(moment.date(), "d MMM yyyy")
