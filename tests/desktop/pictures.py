from PySide6.QtCore import QBuffer
from PySide6.QtGui import QColor, QImage

RED = "#cc2211"


def png():
    image, buffer = QImage(60, 40, QImage.Format.Format_RGB32), QBuffer()
    image.fill(QColor(RED))
    assert image.save(buffer, "png")
    return bytes(buffer.data().data())
