"""Says what to do when Qt finds nothing to draw on, where Qt itself would abort."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler

from inkset.conversation.errors import InksetError

_INSTEAD = "Without one, use `inkset chat`, or `inkset serve` and a browser."


@contextmanager
def needing_display() -> Iterator[None]:
    """Make the `QApplication` inside this."""
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    settings = [f"{name}={os.environ[name]}" for name in names if os.environ.get(name)]
    if not settings and sys.platform not in ("win32", "darwin"):
        message = "The window needs a display, and neither DISPLAY nor WAYLAND_DISPLAY is set."
        raise InksetError("no_display", f"{message} {_INSTEAD}")
    warnings: list[str] = []

    def hear(kind: QtMsgType, context: QMessageLogContext, text: str) -> None:
        if kind != QtMsgType.QtFatalMsg:
            warnings.append(f"Qt: {text.strip()}\n")
            return
        sys.stderr.write(
            f"{''.join(warnings)}inkset: The window can't open its display ({', '.join(settings)})."
            " Check that it is running, and that the packages in docs/desktop.md are installed."
            f" {_INSTEAD}\n"
        )
        sys.stderr.flush()
        os._exit(1)  # Qt aborts as soon as this returns, and no exception can cross it

    qInstallMessageHandler(hear)
    try:
        yield
    finally:
        qInstallMessageHandler(None)
        sys.stderr.writelines(warnings)
