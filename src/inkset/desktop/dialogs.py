"""Questions for the user. They are awaited, so answers go on streaming behind them."""

import asyncio
from pathlib import Path

from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QWidget

from inkset.desktop.controls import STRETCH, Button, Label, column, row


async def ask_text(parent: QWidget, question: str, text: str, verb: str) -> str | None:
    field = QLineEdit(text)
    field.setAccessibleName(question)
    field.selectAll()
    dialog = _question(parent, question, field, verb, "primary")
    field.setFocus()
    return field.text() if await _accepted(dialog) else None


async def confirm(parent: QWidget, question: str, consequence: str, verb: str) -> bool:
    return await _accepted(_question(parent, question, Label(consequence, "muted"), verb, "danger"))


async def pick_files(parent: QWidget) -> list[Path]:
    dialog = QFileDialog(parent, "Attach files")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    return list(map(Path, dialog.selectedFiles())) if await _accepted(dialog) else []


async def pick_destination(parent: QWidget, name: str, extension: str) -> Path | None:
    dialog = QFileDialog(parent, "Export")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(extension)
    dialog.selectFile(f"{name}.{extension}")
    return Path(dialog.selectedFiles()[0]) if await _accepted(dialog) else None


def _question(parent: QWidget, question: str, body: QWidget, verb: str, role: str) -> QDialog:
    dialog = QDialog(parent)
    dialog.setWindowTitle(verb)
    dialog.setFixedWidth(460)
    cancel, accept = Button("Cancel", dialog.reject), Button(verb, dialog.accept, role)
    buttons = row(STRETCH, cancel, accept, gap=8)
    dialog.setLayout(column(Label(question, "strong"), body, buttons, gap=14, around=(20,) * 4))
    (cancel if role == "danger" else accept).setDefault(True)
    return dialog


async def _accepted(dialog: QDialog) -> bool:
    finished = asyncio.Event()
    dialog.finished.connect(lambda _: finished.set())
    dialog.open()
    try:
        await finished.wait()
    finally:
        dialog.deleteLater()
    return dialog.result() == QDialog.DialogCode.Accepted
