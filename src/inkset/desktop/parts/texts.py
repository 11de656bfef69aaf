"""The parts that are read as they grow: text, reasoning and code."""

from inkset.desktop.controls import STRETCH, column, frame, row
from inkset.desktop.parts.view import Fold, PartView
from inkset.desktop.text import looks
from inkset.desktop.text.growing import ListingView, MarkdownView


class TextPartView(PartView):
    def build(self) -> None:
        self._text = MarkdownView(self.part)
        self.setLayout(column(self._text))

    def refresh(self) -> None:
        self._text.catch_up()


class ReasoningView(PartView):
    """Open while it is the newest part, and then folded away."""

    def build(self) -> None:
        self._text = MarkdownView(self.part, looks.SMALL, "muted")
        body = frame(row(self._text, around=(14, 2, 0, 2)), "aside")
        self._fold = Fold("Reasoning", body)
        self.setLayout(column(row(self._fold, STRETCH), body, gap=4))

    def refresh(self) -> None:
        self._fold.suggest(self.part.streaming and self.part is self.turn.answer.parts[-1])
        self._text.catch_up()


class CodeView(PartView):
    def build(self) -> None:
        self._code = ListingView(self.part)
        self.setLayout(column(self._code))

    def refresh(self) -> None:
        language = self.attribute("language")
        self._code.name(" · ".join(filter(None, (self.attribute("name"), language))), language)
        self._code.catch_up()
