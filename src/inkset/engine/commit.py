"""One transaction, and what must happen in this process once it has committed."""

from dataclasses import dataclass, field
from typing import NamedTuple

from inkset.conversation.backend import Batch
from inkset.conversation.events import Event
from inkset.conversation.messages import Message
from inkset.store import log
from inkset.store.database import Connection
from inkset.store.turns import TurnRow


class Lease(NamedTuple):
    """The right to run a turn, for as long as its conversation holds this token."""

    token: str
    turn: TurnRow
    opening: Message | None = None  # the prompt, when the store has nothing else for the agent


@dataclass(slots=True)
class Commit:
    db: Connection
    batches: list[tuple[str, Batch]] = field(default_factory=list)
    granted: list[Lease] = field(default_factory=list)
    revoked: list[tuple[str, str]] = field(default_factory=list)  # keys and tokens

    def log(self, turn: TurnRow, *events: Event) -> None:
        self.batches.append((turn.key, log.append(self.db, turn.key, turn.position, events)))
