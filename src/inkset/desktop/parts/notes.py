"""The short parts: citations, steps, notices, and a summary of what only the page can draw."""

from PySide6.QtCore import QUrl

from inkset.conversation.messages import StepState
from inkset.desktop.controls import Button, column, is_link, open_link, row
from inkset.desktop.parts.view import PartView
from inkset.desktop.text.looks import Look
from inkset.desktop.text.plain import PlainView
from inkset.desktop.text.spans import Span
from inkset.display.labels import part_summary
from inkset.display.markdown import Link, Style

_MUTED = Look(ink="muted")
_STEPS: dict[StepState, tuple[Span, Look]] = {
    "pending": (Span("○", _MUTED), _MUTED),
    "running": (Span("●", Look(ink="accent")), Look(Style.BOLD)),
    "done": (Span("✓", Look(ink="good")), Look()),
    "failed": (Span("✗", Look(ink="bad")), Look(ink="bad")),
    "skipped": (Span("–", _MUTED), Look(Style.STRIKE, "muted")),
}


class CitationView(PartView):
    def build(self) -> None:
        sources = [part.id for part in self.turn.answer.parts if part.kind == "citation"]
        self._number = Span(f"[{sources.index(self.part.id) + 1}] ", _MUTED)
        self._text = PlainView()
        self.setProperty("role", "aside")
        self.setLayout(column(self._text, around=(14, 0, 0, 0)))

    def refresh(self) -> None:
        url = self.attribute("url")
        title = self.attribute("title") or url
        if is_link(url):
            spans = [
                Span(title, Look(ink="accent"), Link(url)),
                Span(f"  {QUrl(url).host()}", _MUTED),
            ]
        else:
            spans = [Span(title), Span(f"  {url}", _MUTED)]
        if self.part.text:
            spans.append(Span(f"\n“{self.part.text}”", _MUTED))
        self._text.set_spans(self._number, *spans)


class PlanView(PartView):
    def build(self) -> None:
        self._text = PlainView()
        self.setProperty("role", "card")
        self.setLayout(column(self._text, around=(14, 9, 14, 9)))

    def refresh(self) -> None:
        spans = []
        for step in self.part.steps:
            mark, look = _STEPS[step.state]
            spans += [mark, Span("\t"), Span(step.title, look), Span("\n")]
        self._text.set_spans(*spans[:-1])


class NoticeView(PartView):
    def build(self) -> None:
        self._text = PlainView(ink="warning")
        self.setProperty("role", "caution")
        self.setLayout(column(self._text, around=(14, 8, 14, 8)))

    def refresh(self) -> None:
        self._text.set_text(self.part.text)


class SummaryView(PartView):
    def build(self) -> None:
        self._text = PlainView()
        link = Button("Open in browser", lambda: open_link(self.bindings.page), "link")
        self.setProperty("role", "card")
        self.setLayout(row(self._text, link, gap=12, around=(14, 6, 8, 6)))

    def refresh(self) -> None:
        self._text.set_text(part_summary(self.part) or self.part.kind)
