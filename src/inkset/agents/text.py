"""Checks on text that comes from a model or a tool."""

import msgspec


def encodable(text: str) -> str:
    """`text` with surrogate halves joined, and those with no partner replaced."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def is_json_object(text: str) -> bool:
    try:
        return isinstance(msgspec.json.decode(text), dict)
    except (ValueError, RecursionError):
        return False
