"""A view for each kind of part."""

from typing import Protocol

from rich.segment import Segment

from inkset.conversation.messages import Part, Step, StepState
from inkset.conversation.turns import Turn
from inkset.display import labels
from inkset.terminal import theme
from inkset.terminal.calls import CallView
from inkset.terminal.code import CodeView
from inkset.terminal.lines import Drawing, Line, address, hanging, label, mark, span
from inkset.terminal.markdown import MarkdownView

_STEP_TONES: dict[StepState, labels.Tone] = {
    "pending": "idle",
    "running": "busy",
    "done": "good",
    "failed": "bad",
    "skipped": "idle",
}


class PartView(Protocol):
    done: bool
    """Whether the last drawing left nothing to print."""

    def draw(self, part: Part, width: int) -> Drawing: ...

    def yields(self, part: Part, turn: Turn) -> bool:
        """Whether later parts may be printed before the rest of this one."""

    def step_aside(self, width: int) -> list[Line]:
        """The rows that end it for now."""


def view_of(part: Part, page: str) -> PartView:
    if part.call:
        return CallView()
    match part.kind:
        case "text":
            return TextView()
        case "reasoning":
            return ReasoningView()
        case "code":
            return CodePartView(part)
        case "plan":
            return PlanView()
    return SummaryView(page)


class TextView:
    def __init__(self) -> None:
        self.done = False
        self._markdown = MarkdownView()
        self._fed = 0

    def draw(self, part: Part, width: int) -> Drawing:
        if fresh := part.text[self._fed :]:
            self._markdown.feed(fresh)
            self._fed += len(fresh)
        if not part.streaming:
            self._markdown.finish()
            self.done = True
        return self._drawing(width)

    def yields(self, part: Part, turn: Turn) -> bool:
        return turn.state == "waiting"

    def step_aside(self, width: int) -> list[Line]:
        self._markdown.finish()
        rows = self._drawing(width).settled
        self._markdown = MarkdownView()
        return rows

    def _drawing(self, width: int) -> Drawing:
        return self._markdown.draw(width)


class ReasoningView(TextView):
    def yields(self, part: Part, turn: Turn) -> bool:
        return True  # it often stays open until the turn ends

    def _drawing(self, width: int) -> Drawing:
        settled, live = self._markdown.draw(width - 2)
        return Drawing(list(map(_muted, settled)), list(map(_muted, live)))


class CodePartView:
    def __init__(self, part: Part) -> None:
        self.done = False
        language, name = (str(part.attributes.get(key, "")) for key in ("language", "name"))
        self._code = CodeView(language, name)
        self._fed = 0

    def draw(self, part: Part, width: int) -> Drawing:
        self._code.write(part.text[self._fed :])
        self._fed, self.done = len(part.text), not part.streaming
        return self._code.draw(width, self.done)

    def yields(self, part: Part, turn: Turn) -> bool:
        return turn.state == "waiting"

    def step_aside(self, width: int) -> list[Line]:
        return self._code.draw(width, closed=True).settled


class _Yielding:
    """A part that may stay open while the answer goes on."""

    done = False

    def yields(self, part: Part, turn: Turn) -> bool:
        return True

    def step_aside(self, width: int) -> list[Line]:
        return []


class PlanView(_Yielding):
    def __init__(self) -> None:
        self._printed = 0

    def draw(self, part: Part, width: int) -> Drawing:
        self.done = not part.streaming
        drawing = Drawing([], [])
        for step in part.steps[self._printed :]:
            if drawing.live or (step.state in ("pending", "running") and not self.done):
                drawing.live.extend(_step(step, width))
            else:
                drawing.settled.extend(_step(step, width))
                self._printed += 1
        return drawing


class SummaryView(_Yielding):
    """A notice, or a part that only the page can draw."""

    def __init__(self, page: str) -> None:
        self._page = page

    def draw(self, part: Part, width: int) -> Drawing:
        self.done = not part.streaming
        summary = labels.part_summary(part)
        summary = summary if self.done else summary[:width]
        if part.kind == "notice":
            rows = hanging(mark("warning"), [span(summary, theme.TONES["warning"])], width)
        else:
            rows = hanging(Segment("◆ ", theme.ACCENT), [span(summary)], width)
            rows += hanging(Segment("└ ", theme.FAINT), [address(self._page)], width)
        return Drawing(rows, []) if self.done else Drawing([], rows)


def sources(citations: list[Part], width: int) -> list[Line]:
    rows: list[Line] = []
    for number, part in enumerate(citations, 1):
        title, url = (str(part.attributes.get(key, "")) for key in ("title", "url"))
        line = [label(title), *([Segment(" "), address(url)] if url else [])]
        if part.text:
            line += [Segment("\n"), label(f"“{part.text}”", theme.FAINT)]
        rows += hanging(Segment(f"[{number}] ", theme.FAINT), line, width)
    return rows


def _step(step: Step, width: int) -> list[Line]:
    styles = {"running": theme.STRONG, "pending": theme.FAINT, "skipped": theme.FAINT}
    title = step.title + (" (skipped)" if step.state == "skipped" else "")
    line = [label(title, styles.get(step.state, theme.PLAIN))]
    return hanging(mark(_STEP_TONES[step.state]), line, width)


def _muted(row: Line) -> Line:
    muted = theme.FAINT + theme.ITALIC
    text = (Segment(text, (style or theme.PLAIN).without_color + muted) for text, style, _ in row)
    return [Segment("┊ ", theme.FAINT), *text]
