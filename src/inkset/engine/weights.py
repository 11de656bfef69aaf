"""What a write weighs, in pages of the store. A light commit is made on the event loop."""

from math import inf

LIGHT = 600  # a few milliseconds
HEAVY = inf  # of a step that reads or writes an unknown amount
ROW = 1
STEP = 10  # a few queries


def of_text(characters: int) -> float:
    return characters / 4096


def of_packing(characters: int) -> float:
    """Of text that is also deflated."""
    return 10 * of_text(characters)


def of_indexing(words: int) -> float:
    return words / 10
