"""Checks on text that comes from a model or a tool."""

from collections.abc import Iterable

import msgspec

from inkset.conversation.errors import InksetError

_LIMITS = {"length": "token limit", "content_filter": "content filter"}


def encodable(text: str) -> str:
    """`text` with surrogate halves joined, and those with no partner replaced."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def is_json_object(text: str) -> bool:
    try:
        return isinstance(msgspec.json.decode(text), dict)
    except (ValueError, RecursionError):
        return False


def cut_call(finish: str | None, arguments: Iterable[str]) -> InksetError | None:
    """The failure of a response that a limit ended in the middle of one of its calls."""
    if finish not in _LIMITS or all(map(is_json_object, arguments)):
        return None
    message = f"The {_LIMITS[finish]} cut a tool call short, so no tool ran."
    return InksetError("truncated", message)
