"""From a client's ids to ours and back, with no table to keep.

A turn's id is three digests: of its user message's id, of its prompt, and of its attempt. So a
repeated request names the same turn, and the store finds every attempt at a message by a prefix.
"""

import hashlib
import re
from typing import NamedTuple

import msgspec

from inkset.conversation.backend import Prompt
from inkset.conversation.errors import InksetError

_APPROVAL = re.compile(r"([0-9a-f]{32})-([0-9]{1,9})-of-([0-9]{1,9})")


def conversation_id(theirs: str) -> str:
    if not theirs:
        raise InksetError("bad_request", "The conversation's id is empty.")
    return theirs.lower() if re.fullmatch("[0-9a-fA-F]{32}", theirs) else _digest(theirs)[:32]


def message_prefix(message: str) -> str:
    return _digest(message)[:16]


def prompt_prefix(message: str, prompt: Prompt) -> str:
    content = msgspec.msgpack.encode((prompt.text, prompt.attachments))
    return message_prefix(message) + hashlib.sha256(content).hexdigest()[:6]


def turn_id(prefix: str, attempt: str) -> str:
    return prefix + _digest(attempt)[:10]


def part_id(turn: str, index: int) -> str:
    return f"{turn}-{index}"


def turn_named(message: str) -> str | None:
    """The turn that an answer's message is from, if we gave it its id."""
    return message[:32] if re.match("[0-9a-f]{32}(-|$)", message) else None


class Approval(NamedTuple):
    """Its id comes back with the decision, and says where the client's copy of the answer ends."""

    turn: str
    part: int
    parts: int

    @property
    def id(self) -> str:
        return f"{self.turn}-{self.part}-of-{self.parts}"

    @classmethod
    def named(cls, id: str) -> "Approval":
        if (found := _APPROVAL.fullmatch(id)) is None:
            raise no_such_approval(id)
        return cls(found[1], int(found[2]), int(found[3]))


def no_such_approval(id: str) -> InksetError:
    return InksetError("not_found", f"No approval was asked for with the id {id[:60]!r}.")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
