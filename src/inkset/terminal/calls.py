"""A tool call as rows: its name and arguments, and under them what became of it."""

import json
from typing import Any

from rich.segment import Segment

from inkset.conversation.messages import CallState, Part, ToolCall
from inkset.conversation.turns import Turn
from inkset.display import labels
from inkset.terminal import theme
from inkset.terminal.lines import (
    Drawing,
    Line,
    bar,
    cropped,
    hanging,
    label,
    prefixed,
    span,
    width_of,
    wrap,
)

_UNDER_WAY = ("preparing", "waiting", "running")
_EXCERPT_ROWS = 5
_BAR_CELLS = 16
_INDENT = [Segment("  ")]


class CallView:
    def __init__(self) -> None:
        self.done = False
        self._heading: tuple[int, list[Line]] | None = None
        self._heading_printed = False
        self._asked = False

    def yields(self, part: Part, turn: Turn) -> bool:
        """While it only waits for another call's approval, which must be shown in full."""
        return turn.state == "waiting" and _call(part).state == "running"

    def step_aside(self, width: int) -> list[Line]:
        printed, self._heading_printed = self._heading_printed, False
        return [[Segment("└ ", theme.FAINT), Segment("Approved", theme.FAINT)]] if printed else []

    def draw(self, part: Part, width: int) -> Drawing:
        call = _call(part)
        self.done = call.state not in _UNDER_WAY and not part.streaming
        outcome = _outcome(part, call, width)
        if call.state == "waiting" and not self._asked:
            self._asked = self._heading_printed = True
            return Drawing(_heading(part, width, whole=True), outcome)
        rows = ([] if self._heading_printed else self._brief_heading(part, width)) + outcome
        return Drawing(rows, []) if self.done else Drawing([], rows)

    def _brief_heading(self, part: Part, width: int) -> list[Line]:
        if part.streaming:
            return [cropped(_name(part), width)]
        if self._heading is None or self._heading[0] != width:
            self._heading = width, _heading(part, width, whole=False)
        return self._heading[1]


def _call(part: Part) -> ToolCall:
    return part.call or ToolCall("", "preparing")


def _name(part: Part) -> Line:
    return [Segment("● ", theme.ACCENT), label(_call(part).name, theme.STRONG)]


def _heading(part: Part, width: int, *, whole: bool) -> list[Line]:
    arguments = _arguments(part.text)
    row = _name(part) + [piece for argument in arguments for piece in (Segment("  "), *argument)]
    if width_of(row) <= width and not any("\n" in piece.text for piece in row):
        return [row]
    listed = [piece for argument in arguments for piece in (Segment("\n"), *argument)][1:]
    rows = wrap(listed, width - 2, words=False) if whole else _excerpt(listed, width - 2)
    return wrap(_name(part), width) + prefixed(rows, [Segment("│ ", theme.FAINT)])


def _arguments(text: str) -> list[Line]:
    try:
        values = json.loads(text)
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        return [[span(text)]] if text else []
    return [
        [label(f"{name}:", theme.FAINT), span(f" {_value(value)}")]
        for name, value in values.items()
    ]


def _value(value: Any) -> str:
    if isinstance(value, str) and "\n" in value:  # indented, so that no line passes for an argument
        return ("\n" + value).replace("\n", "\n    ")
    return json.dumps(value, ensure_ascii=False)


def _outcome(part: Part, call: ToolCall, width: int) -> list[Line]:
    status = labels.call_status(call)
    state = [Segment(status.text, theme.TONES[status.tone])]
    details: dict[CallState, str] = {
        "preparing": labels.size_label(len(part.text)),
        "waiting": call.question or "",
        "running": call.progress,
    }
    if call.state == "running" and call.fraction is not None:
        state += [Segment(" "), *bar(call.fraction, _BAR_CELLS), span(f" {call.fraction:.0%}")]
    result = "" if call.state == "declined" else (call.result or "").strip()
    if detail := details.get(call.state, ""):
        state += [
            Segment(" · ", theme.FAINT),
            label(detail if call.state == "waiting" else detail[:width]),
        ]
    elif result and "\n" not in result and width_of(state) + len(result) + 5 <= width:
        state.append(span(f" · {result}", theme.FAINT))
        result = ""
    rows = hanging(Segment("└ ", theme.FAINT), state, width)
    return rows + prefixed(
        _excerpt([span(result, theme.FAINT)], width - 2) if result else [], _INDENT
    )


def _excerpt(line: Line, width: int) -> list[Line]:
    enough = (_EXCERPT_ROWS + 1) * (width + 1)
    rows = wrap([Segment(text[:enough], style) for text, style, _ in line[:enough]], width)
    if len(rows) <= _EXCERPT_ROWS:
        return rows
    size = labels.size_label(sum(len(segment.text.encode()) for segment in line))
    return [*rows[: _EXCERPT_ROWS - 1], [Segment(f"… {size} in all, on the page", theme.FAINT)]]
