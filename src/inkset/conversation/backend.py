"""What a backend does for one user. The engine does it in process, and `Client` over HTTP."""

from collections.abc import AsyncGenerator, Sequence
from typing import Protocol

from msgspec import UNSET, Struct, UnsetType

from inkset.conversation.events import Event
from inkset.conversation.turns import Conversation, Listing, Turn


class Attachment(Struct, frozen=True, omit_defaults=True):
    """A new file's `data`, or the `file` id of one that the conversation already holds."""

    name: str
    data: bytes | None = None
    file: str | None = None


class Prompt(Struct, frozen=True, omit_defaults=True):
    text: str
    parent: str | UnsetType | None = UNSET  # unset: the newest turn; None: a new first turn
    attachments: list[Attachment] = []
    attended: bool = True  # when nobody can answer, approvals are declined


class Decision(Struct, frozen=True):
    call_id: str
    approved: bool


class Title(Struct, frozen=True):
    title: str


class Accepts(Struct, frozen=True):
    """What a prompt may carry besides text files."""

    images: bool


class Batch(Struct, frozen=True):
    """What a reader gets: a snapshot that replaces what it holds, or the events to `position`."""

    position: int
    events: Sequence[Event] = ()
    snapshot: Conversation | None = None


class Backend(Protocol):
    """Each method raises `InksetError` when it fails."""

    async def send(self, conversation: str, turn: str, prompt: Prompt) -> Turn:
        """Start or queue a turn. Repeating it starts nothing."""

    async def stop(self, conversation: str, turn: str) -> Turn: ...

    async def decide(self, conversation: str, turn: str, call: str, approved: bool) -> Turn: ...

    async def turn(self, conversation: str, turn: str) -> Turn: ...

    async def snapshot(self, conversation: str, before: int | None = None) -> Conversation:
        """The newest turns, or those before the turn at position `before`."""

    def read(self, conversation: str, position: int | None = None) -> AsyncGenerator[Batch, None]:
        """What comes after `position`, without end. The first batch comes at once, even empty."""

    async def conversations(self, query: str = "", cursor: str | None = None) -> Listing: ...

    async def rename(self, conversation: str, title: str) -> None: ...

    async def delete(self, conversation: str) -> None: ...

    async def file(self, conversation: str, file: str) -> bytes: ...

    async def accepts(self) -> Accepts: ...
