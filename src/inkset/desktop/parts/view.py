"""What the views of parts share."""

from PySide6.QtWidgets import QFrame, QWidget

from inkset.conversation.messages import Part
from inkset.conversation.turns import Turn
from inkset.desktop.bindings import Bindings
from inkset.desktop.controls import Button, ancestor
from inkset.desktop.icons import icon
from inkset.desktop.scrolling import Scroller


class PartView(QFrame):
    def __init__(self, bindings: Bindings, turn: Turn, part: Part) -> None:
        super().__init__()
        self.bindings, self.turn, self.part = bindings, turn, part
        self.setObjectName(part.kind)
        self.build()

    def build(self) -> None:
        """Make the widgets, once."""

    def refresh(self) -> None:
        """Bring them up to date with the part, which has changed in place."""

    def attribute(self, name: str) -> str:
        return str(self.part.attributes.get(name) or "")


class Fold(Button):
    """Shows or hides a body. It takes suggestions until the reader has clicked it."""

    def __init__(self, text: str, body: QWidget, role: str = "quiet") -> None:
        super().__init__(text, self._toggle, role, "right", worded=True)
        self.is_open = False
        self._body = body
        self._chosen = False
        body.hide()

    def suggest(self, opened: bool) -> None:
        if not self._chosen:
            self.set_open(opened)

    def set_open(self, opened: bool) -> None:
        if opened != self.is_open:
            self.is_open = opened
            self._body.setVisible(opened)
            self.setIcon(icon("down" if opened else "right"))

    def _toggle(self) -> None:
        self._chosen = True
        if not self.is_open and (scroller := ancestor(self, Scroller)):
            scroller.stay()  # to read it from its start
        self.set_open(not self.is_open)
