"""Turns, and the tree of them that is a conversation."""

import os
import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, field

from inkset.conversation.errors import Error, InksetError
from inkset.conversation.messages import Message

Ending = Literal["completed", "stopped", "canceled", "failed"]
State = Literal["queued", "running", "waiting", Ending]

UNDER_WAY = ("running", "waiting")
ENDINGS = ("completed", "stopped", "canceled", "failed")
IN_CONTEXT = ("completed", "stopped")
_ID = re.compile("[0-9a-fA-F]{32}")


def new_id() -> str:
    return os.urandom(16).hex()


def checked_id(value: str, of: str = "conversation") -> str:
    """An id in its one spelling, lower case."""
    if not _ID.fullmatch(value):
        raise InksetError("bad_request", f"A {of} id is 32 hex digits, not {value[:40]!r}.")
    return value.lower()


class Turn(Struct):
    id: str
    state: State = "queued"
    error: Error | None = None
    prompt: Message = field(default_factory=Message)
    answer: Message = field(default_factory=Message)
    parent: str | None = None
    position: int = 0  # of its `TurnAccepted`; turns are ordered by it
    time: float = 0.0

    @property
    def ended(self) -> bool:
        return self.state in ENDINGS

    @property
    def failure(self) -> Error | None:
        """Why it ended without completing, for a format that knows only success and error."""
        if self.state in ("stopped", "canceled"):
            return Error(self.state, f"The answer was {self.state}.")
        return self.error


class Conversation(Struct):
    """A snapshot: the newest turns of every branch, oldest first."""

    id: str = ""
    turns: list[Turn] = []
    title: str = ""
    position: int = 0
    more: bool = False  # whether older turns were left out

    def find(self, turn_id: str) -> Turn | None:
        return next((turn for turn in reversed(self.turns) if turn.id == turn_id), None)

    def branch(self, through: str | None = None) -> list[Turn]:
        """The newest branch that passes through a turn, oldest first. By default, of them all."""
        reached = {through}
        leaf = None
        for turn in self.turns:
            if through is None or turn.id == through or turn.parent in reached:
                reached.add(turn.id)
                leaf = turn
        return list(self._ancestry(leaf))[::-1] if leaf else []

    def siblings(self, turn: Turn) -> list[Turn]:
        """A turn with its retries and edits."""
        return [other for other in self.turns if other.parent == turn.parent]

    def _ancestry(self, leaf: Turn) -> Iterator[Turn]:
        wanted: str | None = leaf.id
        for turn in reversed(self.turns):
            if turn.id == wanted:
                yield turn
                wanted = turn.parent


class Summary(Struct, omit_defaults=True):
    """A conversation in a list."""

    id: str
    title: str
    updated: float
    excerpt: str = ""  # in a search, the text around a match
    turn: str | None = None  # and the turn that holds it


class Listing(Struct):
    conversations: list[Summary]
    next: str | None = None  # the cursor of the next page
