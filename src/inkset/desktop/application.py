"""Runs the window, with asyncio on Qt's event loop."""

import asyncio
import signal
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from platformdirs import user_config_path
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication
from qasync import QEventLoop  # type: ignore[import-untyped]

from inkset.client.conversation_list import ConversationList
from inkset.client.leaving import stop_everything
from inkset.client.view_model import ChatViewModel
from inkset.conversation.backend import Backend
from inkset.desktop.bindings import Bindings
from inkset.desktop.display import needing_display
from inkset.desktop.icons import logo
from inkset.desktop.theme import Theme
from inkset.desktop.window import Window

_SMALLEST_POINTS = 10.0


class Application(QApplication):
    def __init__(self) -> None:
        with needing_display():
            super().__init__(["inkset"])
        self.setApplicationName("Inkset")
        self.setWindowIcon(logo())
        self.setStyle("Fusion")
        self.setQuitOnLastWindowClosed(False)  # the loop must outlive the window, to disconnect
        font = self.font()
        font.setPointSizeF(max(font.pointSizeF(), _SMALLEST_POINTS))
        self.setFont(font)
        path = user_config_path("inkset", appauthor=False) / "desktop.ini"
        self.settings = QSettings(str(path), QSettings.Format.IniFormat, self)
        self.theme = Theme(self, self.settings)

    def run(self, main: Coroutine[Any, Any, None]) -> None:
        with asyncio.Runner(loop_factory=lambda: QEventLoop(self)) as runner:
            runner.run(main)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Quit:  # from the dock, or at the end of a login session
            self.closeAllWindows()
            return True
        return super().event(event)

    async def show(
        self, backend: Backend, url: str, conversation: str | None, *, own_backend: bool = False
    ) -> None:
        """Returns when the window has been closed."""
        async with (
            ChatViewModel(backend, conversation) as chat,
            Bindings(chat, ConversationList(backend), url) as bindings,
        ):
            window = Window(bindings, self.theme, self.settings)
            with suppress(NotImplementedError):  # on Windows
                for number in (signal.SIGINT, signal.SIGTERM):
                    asyncio.get_running_loop().add_signal_handler(number, window.close)
            window.show()
            window.activateWindow()
            await window.closed.wait()
            if own_backend:
                await stop_everything(chat)
        window.deleteLater()
        self.settings.sync()
