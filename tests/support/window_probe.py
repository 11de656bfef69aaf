"""Runs the `inkset` command with eyes and hands inside it, for tests/support/window.py."""

import json
import os
import socket
import sys
import threading
import traceback

from PySide6.QtCore import (
    QMimeData,
    QObject,
    QPoint,
    QPointF,
    QRect,
    Qt,
    QUrl,
    Signal,
    Slot,
)
from PySide6.QtGui import (
    QContextMenuEvent,
    QDesktopServices,
    QDragEnterEvent,
    QDropEvent,
    QImage,
    QInputMethodEvent,
    QKeySequence,
)
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QLabel,
    QLineEdit,
    QListWidget,
    QMenu,
    QPlainTextEdit,
    QProgressBar,
    QScrollArea,
    QWidget,
)

from inkset.cli import main
from inkset.desktop.controls import ancestor
from inkset.desktop.text.view import TextView
from inkset.desktop.transcript import Transcript
from tests.desktop.pointing import copy_button, point_at

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def text_of(widget):
    match widget:
        case TextView():
            return widget.sheet.text()
        case QLabel() | QLineEdit() | QAbstractButton():
            return widget.text()
        case QPlainTextEdit():
            return widget.toPlainText()
        case QProgressBar():
            return f"{widget.value() / widget.maximum():.0%}"
    return ""


def on_show():
    """Each control as its names, its text, whether it is enabled, its widget and its box there."""
    for top in filter(QWidget.isVisible, QApplication.topLevelWidgets()):
        for widget in filter(QWidget.isVisible, [top, *top.findChildren(QWidget)]):
            if widget.window() is not top:
                continue
            text, names = text_of(widget), [widget.objectName(), widget.accessibleName()]
            yield [*names, text], text, widget.isEnabled(), widget, widget.rect()
            if isinstance(widget, QMenu):
                for action in widget.actions():
                    box = widget.actionGeometry(action)
                    yield [action.text()], action.text(), action.isEnabled(), widget, box
            if isinstance(widget, QListWidget):
                for item in map(widget.item, range(widget.count())):
                    box = widget.visualItemRect(item)
                    yield ["listed", f"listed {item.text()}"], item.text(), True, widget, box


def named(name):
    found = [control[1:] for control in on_show() if name is None or name in control[0]]
    return sorted(found, key=lambda each: each[2].mapToGlobal(each[3].topLeft()).toTuple()[::-1])


def main_window():
    return named("Message")[0][2].window()


def keyboard():
    """The window that takes keys. There is no window manager to hand them back after a dialog."""
    if not QApplication.focusWindow():
        window = QApplication.activeModalWidget() or main_window()
        window.activateWindow()
        assert QTest.qWaitForWindowActive(window)
    return QApplication.focusWindow()


def reach(widget, point):
    """Scroll a point into view, and give it as the platform would."""
    if (area := ancestor(widget, QScrollArea)) and area.widget().isAncestorOf(widget):
        area.ensureVisible(0, widget.mapTo(area.widget(), point).y(), 0, 20)
    return widget.window().windowHandle(), widget.mapTo(widget.window(), point)


def spot(text):
    """The view that shows a text last, and the points at which the text starts and ends."""
    view = [w for shown, _, w, _ in named(None) if isinstance(w, TextView) and text in shown][-1]
    return view, *point_at(view, text)


class Probe(QObject):
    asked = Signal(str)

    def __init__(self, channel):
        super().__init__()
        self._channel = channel
        self._opened = []
        self.asked.connect(self._answer, Qt.ConnectionType.QueuedConnection)
        for scheme in ("http", "https", "mailto", "file"):  # no test starts a browser
            QDesktopServices.setUrlHandler(scheme, self, "open_url")

    def listen(self):
        for line in self._channel.makefile():
            self.asked.emit(line)
        os._exit(1)  # the test has died

    @Slot(str)
    def _answer(self, line):
        request, *arguments = json.loads(line)
        try:
            for window in QApplication.topLevelWidgets():
                if transcript := window.findChild(Transcript):
                    transcript.settle()
            return self._reply(value=getattr(self, request)(*arguments))
        except Exception:
            return self._reply(error=traceback.format_exc())

    def _reply(self, **reply):
        self._channel.sendall(json.dumps(reply).encode() + b"\n")

    @Slot(QUrl)
    def open_url(self, url):
        self._opened.append(url.toString())

    def settle(self):
        main_window().findChild(Transcript).flush()

    def opened(self):
        return self._opened

    def controls(self, name):
        found = []
        for text, enabled, widget, box in named(name):
            if name and not text:  # a part or a turn: all that it says
                children = filter(QWidget.isVisible, widget.findChildren(QWidget))
                text = "\n".join(filter(None, map(text_of, children)))
            x, y, width, height = QRect(widget.mapToGlobal(box.topLeft()), box.size()).getRect()
            seen = widget.visibleRegion().intersects(box)
            place = {"x": x, "y": y, "width": width, "height": height, "in_view": seen}
            found.append({"text": text, "enabled": enabled, "focused": widget.hasFocus(), **place})
        return found

    def click(self, name, index, button):
        found = named(name)[index:]
        if not (found and found[0][1]):
            return False
        *_, widget, box = found[0]
        window, point = reach(widget, box.center())
        if button == "right":
            target = widget.window().childAt(point)
            place = widget.mapToGlobal(box.center())
            event = QContextMenuEvent(
                QContextMenuEvent.Reason.Mouse, target.mapFromGlobal(place), place
            )
            QApplication.sendEvent(target, event)
        else:
            QTest.mouseClick(window, LEFT, NO_KEYS, point)
        return True

    def click_text(self, text):
        view, start, end = spot(text)
        window, point = reach(view, (start + end) / 2)
        QTest.mouseClick(window, LEFT, NO_KEYS, point)

    def click_copy(self, code):
        view = spot(code)[0]
        window, point = reach(view, copy_button(view, code))
        QTest.mouseClick(window, LEFT, NO_KEYS, point)

    def select(self, text):
        view, start, end = spot(text)
        window, point = reach(view, start)
        QTest.mousePress(window, LEFT, NO_KEYS, point)
        QTest.mouseMove(*reach(view, end))
        QTest.mouseRelease(window, LEFT, NO_KEYS, reach(view, end)[1])

    def wheel(self, name, notches):
        *_, widget, box = named(name)[-1]
        window, point = reach(widget, box.center())
        QTest.wheelEvent(window, QPointF(point), QPoint(0, 120 * notches))

    def scroll(self, name, fraction):
        """As a drag of its scroll bar does."""
        bar = named(name)[-1][2].verticalScrollBar()
        bar.setSliderPosition(round(fraction * bar.maximum()))

    def type(self, text):
        for character in text:
            if character.isascii():
                QTest.keyClick(keyboard(), character)
            else:
                self.compose("", character)

    def compose(self, pending, committed=""):
        """What an input method does."""
        event = QInputMethodEvent(pending, [])
        event.setCommitString(committed)
        QApplication.sendEvent(QApplication.focusWidget(), event)

    def press(self, keys):
        key = QKeySequence(keys)[0]
        QTest.keyClick(keyboard(), key.key(), key.keyboardModifiers())

    def clipboard(self):
        return QApplication.clipboard().text()

    def copy_text(self, text):
        QApplication.clipboard().setText(text)

    def copy_image(self, path):
        QApplication.clipboard().setImage(QImage(path))

    def drop(self, name, *paths):
        *_, widget, box = named(name)[-1]
        window, point = reach(widget, box.center())
        data = QMimeData()
        data.setUrls(list(map(QUrl.fromLocalFile, paths)))
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(
                window, kind(QPointF(point), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS)
            )

    def color(self, name):
        """At the middle of a control."""
        *_, widget, box = named(name)[-1]
        window = widget.window()
        return window.grab().toImage().pixelColor(widget.mapTo(window, box.center())).name()

    def system_turns_dark(self):
        """The platform's part, which is missing off screen."""
        QApplication.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)

    def resize(self, width, height):
        main_window().resize(width, height)

    def screenshot(self, path):
        assert main_window().grab().save(path)


if __name__ == "__main__":
    probe = Probe(socket.socket(fileno=int(sys.argv.pop(1))))
    threading.Thread(target=probe.listen, daemon=True).start()
    main()
