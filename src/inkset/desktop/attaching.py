"""Turns picked, dropped and pasted things into attachments of the draft."""

import asyncio
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QMimeData
from PySide6.QtGui import QImage, QImageWriter

from inkset.client.files import read_attachment
from inkset.conversation.errors import InksetError
from inkset.desktop.bindings import Bindings


def has_attachments(data: QMimeData) -> bool:
    # Office programs offer a picture of the text that was copied, too.
    return bool(_paths(data)) or (data.hasImage() and (data.hasUrls() or not data.hasText()))


def attach_from(bindings: Bindings, data: QMimeData) -> None:
    if paths := _paths(data):
        bindings.start(attach_files(bindings, paths))
    else:
        image = QImage(data.imageData())
        bindings.start(_attach(bindings, [("Pasted image.png", partial(_png, image))]))


async def attach_files(bindings: Bindings, paths: Iterable[Path]) -> None:
    await _attach(bindings, [(path.name, partial(read_attachment, path)) for path in paths])


async def _attach(bindings: Bindings, sources: list[tuple[str, Callable[[], bytes]]]) -> None:
    chat, refusals = bindings.chat, []
    for name, read in sources:
        try:
            await chat.require(chat.attach(name, await asyncio.to_thread(read)))
        except InksetError as error:
            refusals.append(error.message)
    bindings.problem.emit("\n".join(refusals))


def _paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def _png(image: QImage) -> bytes:
    buffer = QBuffer()
    if not (writer := QImageWriter(buffer, b"png")).write(image):
        raise InksetError("bad_request", f"Can't read the pasted image: {writer.errorString()}.")
    return bytes(buffer.data().data())
