"""The address at which a conversation is live in a browser."""

import re

_LINK = re.compile(r"(.*)/c/([0-9a-fA-F]{32})(?:[?#].*)?")


def link_to(url: str, conversation: str) -> str:
    return f"{url}/c/{conversation}"


def read_link(text: str) -> tuple[str, str | None]:
    """A link's backend and conversation. Any other text comes back whole, with None."""
    return (found[1], found[2]) if (found := _LINK.fullmatch(text)) else (text, None)
