"""What an agent is given, and what it may say about itself."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from inkset.conversation.errors import InksetError
from inkset.conversation.events import Event
from inkset.conversation.messages import Message, Part
from inkset.conversation.turns import Turn


async def _no_files(part: Part) -> bytes:
    raise InksetError("not_found", f"No file is stored for part {part.id!r}.")


@dataclass(slots=True)
class Request:
    prompt: Message
    history: Sequence[Turn] = ()
    """The newest `completed` and `stopped` turns of the branch, oldest first."""
    state: Any = None
    """What the agent last saved on this branch."""
    since: Sequence[Turn] = ()
    """The end of `history` that came after that state: all of it, if there is none."""
    answer: Message = field(default_factory=Message)
    """The answer so far: after approvals, or the finished tool calls of a failed attempt."""
    user: str = ""
    conversation: str = ""
    turn: str = ""
    read: Callable[[Part], Awaitable[bytes]] = _no_files
    """The bytes of an `image` or `file` part. A user's text file is UTF-8 with LF line ends."""
    saved: bytes | None = field(default=None, init=False, repr=False)

    @property
    def text(self) -> str:
        return self.prompt.text

    def save(self, state: Any) -> None:
        """Keep a JSON value with this turn, if it completes or waits."""
        self.saved = msgspec.json.encode(state)


Agent = Callable[[Request], AsyncIterator[Event | str]]
"""An agent that is also an async context manager is entered for as long as its app runs."""


@dataclass(frozen=True, slots=True)
class Capacity:
    history_bytes: int = 400_000
    """How much text of earlier turns to load. The turn that crosses the bound is included."""
    images: bool = True


async def capacity_of(agent: Agent) -> Capacity:
    """An agent may have `async def capacity()`. It is asked for each turn, and does not raise."""
    tells = getattr(agent, "capacity", None)
    return await tells() if tells else Capacity()
