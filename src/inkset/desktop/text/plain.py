"""Text that is not Markdown: a prompt, an error, a tool's arguments."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QSizePolicy

from inkset.desktop import theme
from inkset.desktop.text import looks
from inkset.desktop.text.bands import Band
from inkset.desktop.text.flow import Flow
from inkset.desktop.text.spans import Span
from inkset.desktop.text.view import TextView

_LONGEST_MEASURED = 200


class PlainView(TextView):
    def __init__(self, text: str = "", face: looks.Face = looks.SMALL, ink: str = "text") -> None:
        super().__init__()
        self.flow = Flow(face, ink)
        self.sheet.add(Band(flows=[self.flow]))
        self._spans: tuple[Span, ...] = ()
        self._width = 0
        self.set_text(text)

    def hug(self, widest: int) -> None:
        """Be no wider than the text."""
        short = self.flow.spans.length <= _LONGEST_MEASURED
        self._width = min(self.flow.natural_width(theme.colors()), widest) if short else widest
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def set_text(self, text: str) -> None:
        self.set_spans(Span(text))

    def set_spans(self, *spans: Span) -> None:
        held, self._spans = self._spans, spans
        if spans == held:
            return
        if len(spans) == len(held) == 1 and spans[0].text.startswith(held[0].text) and held[0].text:
            self.append(spans[0]._replace(text=spans[0].text[len(held[0].text) :]))
        else:
            self.flow.spans.clear()
            self.append(*spans)
        self.setAccessibleName("".join(span.text for span in spans))

    def append(self, *spans: Span) -> None:
        for span in spans:
            self.flow.spans.add(span)
        self.sheet.touch(self.sheet.bands[0])
        self.redraw()

    def sizeHint(self) -> QSize:
        return QSize(self._width, self.sheet.height)
