"""Below the conversation: the draft and its files, Send and Stop, the status and the meter."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QProgressBar, QSizePolicy

from inkset.desktop import dialogs
from inkset.desktop.attaching import attach_files
from inkset.desktop.bindings import Bindings
from inkset.desktop.controls import STRETCH, Button, Label, column, discard, frame, row
from inkset.desktop.editor import DraftEditor
from inkset.desktop.scrolling import SCROLL_BAR, side_margin
from inkset.desktop.text.plain import PlainView
from inkset.display.labels import brief, size_label

_CHIP_WIDTH = 230  # with the longest name that one shows


class Composer(QFrame):
    sent = Signal()

    def __init__(self, bindings: Bindings) -> None:
        super().__init__()
        self._bindings, self._chat = bindings, bindings.chat
        self.editor = DraftEditor(bindings, self._submit)
        self._send = Button("Send", self._submit, "primary")
        self._stop = Button("Stop", lambda: bindings.start(self._chat.stop()))
        self._chips: list[Button] = []
        self._files = QGridLayout()
        self._status, self._context = Label("", "small", "status"), Label("", "small", "meter")
        self._meter = QProgressBar(maximum=1000, textVisible=False)
        self._meter.setFixedWidth(56)
        self._meter.setAccessibleName("Context used")
        self._problem = PlainView(ink="bad")
        self._problem.setObjectName("problem")
        dismiss = Button("Dismiss", lambda: self._show_problem(""), "quiet", "close")
        self._alarm = frame(row(self._problem, dismiss, around=(14, 6, 6, 6)), "alarm")

        attach = Button("Attach files", self.pick_files, "quiet", "attach")
        files = row()
        files.addLayout(self._files)
        files.addStretch(1)
        buttons = row(attach, STRETCH, self._stop, self._send)
        draft = frame(column(files, self.editor, buttons, gap=4, around=(10, 8, 8, 8)), "input")
        facts = row(self._status, STRETCH, self._context, self._meter, gap=8, around=(6, 0, 6, 0))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(column(self._alarm, draft, facts, gap=6))

        self._show_problem("")
        bindings.problem.listen(self._show_problem)
        bindings.watch(self._chat, "commands status", self._show_commands)
        bindings.watch(self._chat, "attachments", self._show_attachments)
        bindings.watch(self._chat, "status", self._show_status)
        bindings.watch(self._chat, "meter", self._show_meter)

    def pick_files(self) -> None:
        async def pick() -> None:
            await attach_files(self._bindings, await dialogs.pick_files(self))

        self._bindings.start(pick())

    def resizeEvent(self, event: QResizeEvent) -> None:
        side = side_margin(self.width() - SCROLL_BAR) - 8
        self.setContentsMargins(side, 0, side + SCROLL_BAR, 8)
        if event.size().width() != event.oldSize().width():
            self._show_attachments()

    def _submit(self) -> None:
        if self._chat.send.can_run:
            self._show_problem("")
            self._bindings.start(self._chat.send())
            self.sent.emit()

    def _show_commands(self) -> None:
        turn = self._chat.under_way
        self._send.setEnabled(self._chat.send.can_run)
        self._send.show_text("Queue" if turn and turn.state == "running" else "Send")
        self._stop.setVisible(self._chat.stop.can_run)

    def _show_attachments(self) -> None:
        while self._chips:
            discard(self._chips.pop())
        in_a_row = max(self.contentsRect().width() // _CHIP_WIDTH, 1)
        for index, file in enumerate(self._chat.attachments):
            name = self.fontMetrics().elidedText(file.name, Qt.TextElideMode.ElideMiddle, 130)
            text = f"{name} · {size_label(len(file.data or b''))}"
            chip = Button(text, partial(self._chat.detach, file), "chip", "close", worded=True)
            chip.setAccessibleName(f"Remove {file.name}")
            self._files.addWidget(chip, *divmod(index, in_a_row))
            self._chips.append(chip)

    def _show_status(self) -> None:
        self._status.show_text(*brief(self._chat.status))
        if QAccessible.isActive():
            QAccessible.updateAccessibility(
                QAccessibleAnnouncementEvent(self._status, self._chat.status.text)
            )

    def _show_meter(self) -> None:
        meter = self._chat.meter
        self._context.show_text(meter.text if meter else "")
        self._meter.setValue(round(1000 * meter.fraction) if meter else 0)
        self._meter.setVisible(meter is not None)

    def _show_problem(self, problem: str) -> None:
        self._problem.set_text(problem)
        self._alarm.setVisible(bool(problem))
