"""Reasoning as servers send it: in a leading `<think>` block, or in one of several fields."""

from typing import Any

from inkset.agents.openai.chunks import Delta

_OPEN, _CLOSE = "<think>", "</think>"
_FIELDS = ("reasoning_content", "reasoning", "reasoning_text")
_MAX_LEADING_SPACE = 64


class ThinkBlock:
    """Splits the start of an answer, holding back only what may yet become a tag."""

    def __init__(self) -> None:
        self.passed = False
        self._inside = False
        self._held = ""

    def feed(self, piece: str) -> tuple[str, str]:
        """The reasoning and the answer's text that are now certain."""
        text, self._held = self._held + piece, ""
        if not self._inside:
            start = text.lstrip()
            if not start.startswith(_OPEN):
                if _OPEN.startswith(start) and len(text) < _MAX_LEADING_SPACE:
                    self._held = text
                    return "", ""
                self.passed = True
                return "", text
            self._inside, text = True, start.removeprefix(_OPEN)
        reasoning, closed, answer = text.partition(_CLOSE)
        if closed:
            self.passed = True
        elif (at := text.rfind("<")) >= 0 and _CLOSE.startswith(text[at:]):
            reasoning, self._held = text[:at], text[at:]
        return reasoning, answer

    def flush(self) -> tuple[str, str]:
        held, self._held = self._held, ""
        return (held, "") if self._inside else ("", held)


def reasoning_in(delta: Delta) -> tuple[str, str | None]:
    """A delta's reasoning, once however many fields repeat it, and the field to return it in."""
    for field in _FIELDS:
        if text := getattr(delta, field):
            return text, field
    details = delta.reasoning_details or ()
    return "".join(str(d.get("text") or d.get("summary") or "") for d in details), None


def merge_details(details: list[dict[str, Any]], pieces: list[dict[str, Any]]) -> None:
    """Join OpenRouter's streamed `reasoning_details` into the blocks that it wants back."""
    for piece in pieces:
        last = details[-1] if details else {}
        same_block = all(last.get(key) == piece.get(key) for key in ("type", "index"))
        if not details or not same_block or "data" in piece or last.get("signature"):
            details.append(dict(piece))
            continue
        for key, value in piece.items():
            if key in ("text", "summary"):
                text = last.pop(key, None) or ""  # the only reference, so it grows in place
                text += value or ""
                last[key] = text
            elif value:
                last[key] = value
