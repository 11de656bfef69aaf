"""A script: events, with pauses between them."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from inkset.conversation.events import Event, TextDelta

Script: TypeAlias = Iterator[Event | float]
"""A number is a pause, in seconds."""
_TOKEN = 5  # characters


def typed(text: str, as_event: Callable[[str], Event] = TextDelta, speed: float = 260) -> Script:
    """Text in the small pieces that a model sends, at `speed` characters a second."""
    for start in range(0, len(text), _TOKEN):
        yield as_event(text[start : start + _TOKEN])
        yield _TOKEN / speed
