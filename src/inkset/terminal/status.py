"""Rows that tell what is happening, and how full the model's window is."""

import time

from rich.segment import Segment

from inkset.conversation.turns import Turn
from inkset.display import labels
from inkset.terminal import theme
from inkset.terminal.lines import Line, bar, cropped, hanging, label, mark, span

SPIN_SECONDS = 0.1
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


def activity(status: labels.StatusLine, detail: str, width: int) -> list[Line]:
    """The status, with the agent's own line about what it is doing."""
    frame = _SPINNER[int(time.monotonic() / SPIN_SECONDS) % len(_SPINNER)]
    busy = status.tone == "busy"
    words = [label(status.text, theme.FAINT if busy else theme.TONES[status.tone])]
    if detail:
        words += [Segment(" · ", theme.FAINT), label(detail[:width])]
    return hanging(Segment(f"{frame} ", theme.ACCENT) if busy else mark(status.tone), words, width)


def context_rows(meter: labels.ContextMeter, branch: list[Turn], width: int) -> list[Line]:
    note = "These no longer reach the model:" if meter.left_out else "Every turn reaches the model."
    left_out = [
        cropped([label(f"› {turn.prompt.text[:width]}", theme.FAINT)], width)
        for turn in branch
        if turn.id in meter.left_out
    ]
    gauge = [*bar(meter.fraction, 20), span(f" {meter.text}")]
    return [gauge, [Segment(note, theme.FAINT)], *left_out]
