"""Views that follow the text of a part as it grows."""

from PySide6.QtCore import QEvent, QTimer

from inkset.conversation.messages import Part
from inkset.desktop.text import looks
from inkset.desktop.text.bands import CodeBand, color_code
from inkset.desktop.text.markdown import MarkdownPainter
from inkset.desktop.text.spans import Span
from inkset.desktop.text.view import TextView
from inkset.display.markdown import MarkdownStream

_SLICE = 16_000  # characters; between two slices of a long text, the window takes input


class GrowingView(TextView):
    def __init__(self, part: Part) -> None:
        super().__init__()
        self.part = part
        self._drawn = 0
        self._finished = False
        self._next_slice = QTimer(self, singleShot=True, interval=0)
        self._next_slice.timeout.connect(self.catch_up)

    def catch_up(self) -> None:
        """Draw what is new. A view that is folded away does so when it is shown."""
        fresh = self.part.text[self._drawn : self._drawn + _SLICE]
        if not self.isVisible() or (self._finished and not fresh):
            return
        if self._finished:  # a delta named a part that had been completed
            self._finished, self._drawn = False, 0
            self.sheet.remove_from(0)
            self.begin()
            fresh = self.part.text[:_SLICE]
        self._drawn += len(fresh)
        self.feed(fresh)
        if self._drawn < len(self.part.text):
            self._next_slice.start()
        elif not self.part.streaming:
            self._finished = True
            self.finish()
            self.setAccessibleName(self.part.text)
        self.redraw()

    def showEvent(self, event: QEvent) -> None:
        self.catch_up()
        super().showEvent(event)

    def begin(self) -> None:
        raise NotImplementedError

    def feed(self, text: str) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        raise NotImplementedError


class MarkdownView(GrowingView):
    def __init__(self, part: Part, face: looks.Face = looks.BODY, ink: str = "text") -> None:
        super().__init__(part)
        self._face, self._ink = face, ink
        self.begin()

    def begin(self) -> None:
        self._stream = MarkdownStream()
        self._painter = MarkdownPainter(self.sheet, self._face, self._ink)

    def feed(self, text: str) -> None:
        self._painter.apply(self._stream.feed(text))

    def finish(self) -> None:
        self._painter.apply(self._stream.finish())


class ListingView(GrowingView):
    def __init__(self, part: Part) -> None:
        super().__init__(part)
        self._caption = self._language = ""
        self.begin()

    def name(self, caption: str, language: str) -> None:
        self._band.caption = self._caption = caption
        self._language = language
        self.update(0, 0, self.width(), self._band.copy_button.height())

    def begin(self) -> None:
        self._band = CodeBand(self._caption)
        self.sheet.add(self._band)

    def feed(self, text: str) -> None:
        self._band.flows[0].spans.add(Span(text))
        self.sheet.touch(self._band)

    def finish(self) -> None:
        color_code(self._band.flows[0], self.part.text, self._language)
