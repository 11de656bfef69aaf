"""Styles, in the terminal's own sixteen colours, so that they suit a light or a dark one."""

from rich.style import Style

from inkset.display.labels import Tone
from inkset.display.markdown import TokenKind

PLAIN = Style()
FAINT = Style(dim=True)
STRONG = Style(bold=True)
ITALIC = Style(italic=True)
STRUCK = Style(strike=True)
ACCENT = Style(color="cyan")
HEADING = ACCENT + STRONG
LINK = Style(color="blue", underline=True)

TONES: dict[Tone, Style] = {
    "idle": FAINT,
    "busy": ACCENT,
    "good": Style(color="green"),
    "warning": Style(color="yellow"),
    "bad": Style(color="red"),
}
MARKS: dict[Tone, str] = {"idle": "○", "busy": "●", "good": "✓", "warning": "!", "bad": "✗"}
TOKENS: dict[TokenKind, Style] = {
    "plain": PLAIN,
    "keyword": Style(color="magenta"),
    "string": Style(color="green"),
    "number": Style(color="yellow"),
    "comment": FAINT + ITALIC,
    "function": Style(color="blue"),
    "type": ACCENT,
    "inserted": Style(color="green"),
    "deleted": Style(color="red"),
}
