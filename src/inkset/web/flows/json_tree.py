"""JSON as nested lists, readable before it is complete. What isn't JSON is shown as written."""

import json
import re
from typing import Literal

from inkset.web.flows.flow import LIGHT, computed
from inkset.web.patches import Edit, Edits

MOST_VALUES = 2000  # after these, the rest is shown as written, which a browser lays out cheaply
DEEPEST = 16

_SPACE = re.compile(r"[ \t\r\n]*")
_WORD = re.compile(r"[-+.\w]{1,400}")
_SCALAR = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null")
_CHARACTERS = re.compile(r'(?:[^"\\]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_HALF_ESCAPE = re.compile(r"(?:\\(?:u[0-9a-fA-F]{0,3})?)?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_DECODER = json.JSONDecoder(strict=False)

Expecting = Literal["value", "key", "colon", "comma", "key text", "value text", "nothing"]


class JsonFlow:
    def __init__(self) -> None:
        self._edits = Edits()
        self._expecting: Expecting = "value"
        self._closers: list[str] = []  # each open container is two elements deep
        self._held = ""
        self._values = 0

    async def feed(self, text: str) -> list[Edit]:
        return await computed(self._read, text, heavy=len(text) > LIGHT)

    async def finish(self) -> list[Edit]:
        if rest := self._held:
            if self._expecting == "value" and _SCALAR.fullmatch(rest):
                self._scalar(rest)
            else:
                self._give_up(rest, 0)
        return self._edits.take()

    @property
    def _depth(self) -> int:
        return 2 * len(self._closers)

    def _read(self, text: str) -> list[Edit]:
        text, self._held, at = self._held + text, "", 0
        while at < len(text):
            if self._expecting == "nothing":
                at = self._give_up(text, at)
            elif self._expecting in ("key text", "value text"):
                at = self._string(text, at)
            elif (at := _end(_SPACE, text, at)) < len(text):
                at = self._token(text, at)
        return self._edits.take()

    def _token(self, text: str, at: int) -> int:
        closer = self._closers[-1] if self._closers else None
        match self._expecting, text[at]:
            case "value" | "key" | "comma", mark if mark == closer:
                self._closers.pop()
                self._expecting = "comma"
            case "comma", "," if closer and self._values < MOST_VALUES:
                self._expecting = "key" if closer == "}" else "value"
            case "key", '"':
                self._edits.put("add", self._depth - 1, "<dt></dt>")
                self._expecting = "key text"
            case "colon", ":":
                self._expecting = "value"
            case "value", '"':
                self._begin('<span class="string" dir="auto"></span>')
                self._expecting = "value text"
            case "value", "{" | "[" as mark if len(self._closers) < DEEPEST:
                self._begin("<dl></dl>" if mark == "{" else "<ol></ol>")
                self._closers.append("}" if mark == "{" else "]")
                self._expecting = "key" if mark == "{" else "value"
            case "value", _ if word := _WORD.match(text, at):
                if word.end() == len(text):
                    self._held = word[0]
                elif _SCALAR.fullmatch(word[0]):
                    self._scalar(word[0])
                else:
                    return self._give_up(text, at)
                return word.end()
            case _:
                return self._give_up(text, at)
        return at + 1

    def _string(self, text: str, at: int) -> int:
        in_key, end = self._expecting == "key text", _end(_CHARACTERS, text, at)
        characters: str = _DECODER.decode(f'"{text[at:end]}"')
        cut_short = _HALF_ESCAPE.fullmatch(text, end) is not None
        if cut_short and "\ud800" <= characters[-1:] <= "\udbff":  # its other half is to come
            characters, end = characters[:-1], end - len(r"\ud800")
        if characters:
            self._edits.put("lines", self._depth + (not in_key), _SURROGATE.sub("�", characters))
        if cut_short:
            self._held = text[end:]
            return len(text)
        if text[end] != '"':
            return self._give_up(text, end)
        self._expecting = "colon" if in_key else "comma"
        return end + 1

    def _scalar(self, word: str) -> None:
        self._begin(f'<span class="number">{word}</span>')
        self._expecting = "comma"

    def _begin(self, element: str) -> None:
        self._values += 1
        if self._closers:
            tag = "dd" if self._closers[-1] == "}" else "li"
            element = f"<{tag}>{element}</{tag}>"
        self._edits.put("add", max(self._depth - 1, 0), element)

    def _give_up(self, text: str, at: int) -> int:
        if self._expecting != "nothing":
            self._expecting = "nothing"
            self._edits.put("add", 0, '<pre dir="ltr"></pre>')
        self._edits.put("lines", 1, text[at:])
        return len(text)


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at
