"""An image that the backend holds, from the agent or from the user."""

import asyncio

from PySide6.QtCore import QBuffer, QByteArray, QRectF, QSize, Qt
from PySide6.QtGui import (
    QContextMenuEvent,
    QImage,
    QImageReader,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from inkset.conversation.attachments import image_type
from inkset.conversation.errors import InksetError
from inkset.conversation.messages import Part
from inkset.conversation.turns import Turn
from inkset.desktop.bindings import Bindings
from inkset.desktop.controls import STRETCH, Label, open_link, popup, row, tooltip
from inkset.desktop.parts.view import PartView
from inkset.display.labels import part_summary

_KEEP_SHAPE = Qt.AspectRatioMode.KeepAspectRatio
_LARGEST_KEPT = QSize(1600, 1600)


class ImageView(PartView):
    """Its name stands in until it has loaded."""

    def __init__(self, bindings: Bindings, turn: Turn, part: Part, tallest: int = 420) -> None:
        super().__init__(bindings, turn, part)
        self._room = QSize(tallest * 7 // 4, tallest)
        self._name = Label(part_summary(part), "muted")
        self._line = row(self._name, STRETCH)
        self.setLayout(self._line)
        bindings.start(self._load())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = popup(self)
        if picture := self.findChild(Picture):
            menu.addAction("Copy image", lambda: QApplication.clipboard().setImage(picture.image))
        menu.addAction("Open in browser", lambda: open_link(self.bindings.page))
        menu.popup(event.globalPos())

    async def _load(self) -> None:
        try:
            image = await asyncio.to_thread(_decoded, await self.bindings.chat.file(self.part))
        except InksetError as error:
            if isValid(self):
                self._name.show_text(f"{part_summary(self.part)}: {error.message}", "warning")
            return
        if isValid(self):  # the reader may have gone to another conversation
            picture = Picture(image, self._room)
            picture.setAccessibleName(self.attribute("name"))
            picture.setToolTip(tooltip(part_summary(self.part)))
            self._name.hide()
            self._line.insertWidget(0, picture)


class Picture(QWidget):
    """Shrinks with the window, and is never enlarged."""

    def __init__(self, image: QImage, room: QSize) -> None:
        super().__init__()
        self.image = image
        self._size = _within(image.size(), room)
        self._scaled = QImage()
        self.setFixedHeight(self._size.height())

    def sizeHint(self) -> QSize:
        return self._size

    def resizeEvent(self, event: QResizeEvent) -> None:
        size, density = _within(self._size, QSize(self.width(), 10_000)), self.devicePixelRatioF()
        smoothly = Qt.TransformationMode.SmoothTransformation
        self._scaled = self.image.scaled(size * density, _KEEP_SHAPE, smoothly)
        self._scaled.setDevicePixelRatio(density)
        self.setFixedHeight(size.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        corners = QPainterPath()
        corners.addRoundedRect(QRectF(self.rect()), 8, 8)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipPath(corners)
            painter.drawImage(0, 0, self._scaled)


def _within(size: QSize, room: QSize) -> QSize:
    return size.scaled(size.boundedTo(room), _KEEP_SHAPE).expandedTo(QSize(1, 1))


def _decoded(data: bytes) -> QImage:
    # Qt would read SVG too, and that can name files on this machine.
    if media_type := image_type(data):
        buffer = QBuffer()
        buffer.setData(QByteArray(data))
        reader = QImageReader(buffer, media_type.removeprefix("image/").encode())
        reader.setAutoTransform(True)
        reader.setScaledSize(_within(reader.size(), _LARGEST_KEPT))
        if not (image := reader.read()).isNull():
            return image
    raise InksetError("unsupported", "This image can't be shown.")
