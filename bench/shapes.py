"""Seeded answers in five shapes, at any size, for every benchmark to share."""

from collections.abc import Callable, Iterator
from itertools import count
from random import Random

_VOCABULARY = """
the a of to and in is that for it with as on each when from by this not before after every
server client request stream buffer cache index query reader writer event value answer table
returns keeps sends stores reads checks waits grows fails retries opens closes holds needs
small slow first next empty remote shared current whole safe simple default later again once
"""
WORDS = _VOCABULARY.split()


def _words(random: Random, low: int, high: int) -> str:
    return " ".join(random.choices(WORDS, k=random.randint(low, high)))


def _name(random: Random) -> str:
    return "_".join(random.choices(WORDS[22:], k=2))


def _sentence(random: Random) -> str:
    phrase, name = _words(random, 1, 3), _name(random)
    styled = [
        f"**{phrase}**",
        f"*{phrase}*",
        f"`{name}()`",
        f"[{phrase}](https://example.com/{name})",
    ]
    middle = random.choices([phrase, *styled], weights=[10, 3, 1, 3, 1])[0]
    return f"{_words(random, 3, 8).capitalize()} {middle} {_words(random, 2, 7)}."


def _function(random: Random) -> list[str]:
    name, argument, result = _name(random), _name(random), _name(random)
    return [
        f"def {name}({argument}, limit={random.randint(2, 500)}):\n",
        f"    # {_words(random, 3, 8).capitalize()}.\n",
        f"    {result} = [item for item in {argument} if len(item) < limit]\n",
        f"    if not {result}:\n",
        f'        raise ValueError("{_words(random, 2, 5)}")\n',
        f"    return {result}\n",
        "\n",
    ]


def _row(random: Random) -> str:
    return f"| `{_name(random)}` | {random.randint(1, 9999)} | {_words(random, 3, 8)} |\n"


_HEADER = "| Name | Count | Notes |\n|:--|--:|---|\n"


def _mixed(random: Random) -> Iterator[str]:
    while True:
        yield f"## {_words(random, 2, 4).capitalize()}\n\n"
        yield " ".join(_sentence(random) for _ in range(random.randint(2, 4))) + "\n\n"
        yield "".join(f"- {_sentence(random)}\n" for _ in range(random.randint(2, 4))) + "\n"
        yield "```python\n" + "".join(_function(random)[:-1]) + "```\n\n"
        yield _HEADER + "".join(_row(random) for _ in range(random.randint(2, 3))) + "\n"
        yield f"> {_sentence(random)}\n\n"


def _fence(random: Random) -> Iterator[str]:
    yield "```python\n"
    while True:
        yield from _function(random)


def _list(random: Random) -> Iterator[str]:
    for number in count(1):
        yield f"{number}. {_sentence(random)}\n"


def _table(random: Random) -> Iterator[str]:
    yield _HEADER
    while True:
        yield _row(random)


def _paragraph(random: Random) -> Iterator[str]:
    while True:
        yield _sentence(random) + " "


_PIECES: dict[str, Callable[[Random], Iterator[str]]] = {
    "mixed": _mixed,
    "fence": _fence,
    "list": _list,
    "table": _table,
    "paragraph": _paragraph,
}
SHAPES = tuple(_PIECES)


def answer(shape: str, size: int, seed: int = 0) -> str:
    """A well-formed ASCII answer of `size` characters, or one line or block more.

    Apart from a closing fence, a shorter answer is the start of a longer one with the same seed.
    """
    pieces, length = [], 0
    for piece in _PIECES[shape](Random(seed)):
        pieces.append(piece)
        length += len(piece)
        if length >= size:
            break
    return "".join(pieces) + ("```\n" if shape == "fence" else "")


def nested(text: str, within: str) -> str:
    """The same answer inside a `"quote"` or a list `"item"`."""
    first, rest = {"quote": ("> ", "> "), "item": ("- ", "  ")}[within]
    return first + rest.join(text.splitlines(keepends=True))


def deltas(text: str, size: int = 12) -> list[str]:
    """The text as a model would send it."""
    return [text[start : start + size] for start in range(0, len(text), size)]
