"""How a table's columns share a width that is too small for them."""

from collections.abc import Sequence


def shared_widths(needs: Sequence[int], room: int) -> list[int]:
    """Narrow columns get what they need, and wide ones share the rest."""
    widths = list(needs)
    for done, column in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        widths[column] = min(needs[column], room // (len(needs) - done))
        room -= widths[column]
    return widths
