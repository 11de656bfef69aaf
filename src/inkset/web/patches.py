"""What the server tells the browser. `static/patches.js` is the other half."""

from typing import Any, Literal, TypeAlias

Patch: TypeAlias = tuple[Any, ...]
"""One of:

`"fill", id, html`: make the element's children like these, keeping every node that can stay.
    A child with `data-slot` or `data-flow` keeps its own children. Turns are put in groups.
`"append", id, html`: add a part, unless the page has its id already.
`"flow", id, edits`: edit the `data-flow` element inside this one.
`"reflow", id, edits`: the same from empty, keeping every node that can stay.
`"log", rows, most`: add lines to the event log, and keep this many.
`"state", state`: see `surroundings.state`.
`"announce", text`: tell a screen reader.
`"reply", problem, text`: the outcome of the oldest action that has had none.
"""

Verb: TypeAlias = Literal[
    "add",  # HTML
    "blocks",  # the same, for blocks of Markdown
    "text",  # plain text
    "type",  # text, in the style of the text before it
    "lines",  # preformatted text, which the browser lays out in pieces
    "cut",  # this many UTF-16 units from the end
    "drop",  # this many nodes from the end
    "loosen",  # the list
    "thaw",  # the table is whole, so its columns may fit their content again
    "colour",  # the same text as HTML
    "redo",  # [index, HTML] of a child
]
Edit: TypeAlias = list[Any]
"""`[verb, depth, value]`, done in the element that is reached by taking the last child `depth`
times. Text only grows at its end, so that is all the address that an edit needs."""

_JOINABLE = ("add", "blocks", "text", "type", "lines", "cut", "drop")


class Edits:
    """Collects edits, and joins neighbours of one kind."""

    def __init__(self) -> None:
        self._groups: list[tuple[Verb, int, list[Any]]] = []

    def put(self, verb: Verb, depth: int, value: object) -> None:
        if self._groups and verb in _JOINABLE and self._groups[-1][:2] == (verb, depth):
            self._groups[-1][2].append(value)
        else:
            self._groups.append((verb, depth, [value]))

    def take(self) -> list[Edit]:
        groups, self._groups = self._groups, []
        return [[verb, depth, _joined(values)] for verb, depth, values in groups]


def _joined(values: list[Any]) -> object:
    if len(values) == 1:
        return values[0]
    return "".join(values) if isinstance(values[0], str) else sum(values)


class Regions:
    """Remembers what some elements hold, so that only news is sent."""

    def __init__(self) -> None:
        self._held: dict[str, int] = {}

    def fill(self, id: str, content: str) -> list[Patch]:
        if self._held.get(id) == hash(content):
            return []
        self._held[id] = hash(content)
        return [("fill", id, str(content))]
