"""Whether a prompt becomes a turn, and where in its conversation."""

import time
from dataclasses import dataclass

from msgspec import UNSET, UnsetType

from inkset.conversation import events as e
from inkset.conversation.errors import InksetError
from inkset.conversation.messages import Message
from inkset.conversation.replay import answer_events
from inkset.conversation.turns import Turn
from inkset.engine import weights
from inkset.engine.commit import Commit
from inkset.engine.life import OWNER_DIED, Life
from inkset.engine.prompts import Checked, first_title
from inkset.store import blobs, conversations, records, turns


@dataclass(frozen=True, slots=True)
class Admission:
    key: str
    id: str
    prompt: Checked
    parent: str | UnsetType | None
    attended: bool
    seconds: float
    queue_length: int
    refusal: InksetError | None  # a limit, which applies only once the turn is known to be new

    @property
    def weight(self) -> float:
        plain = self.parent is UNSET and not self.prompt.files  # a retry reads the last attempt
        return weights.of_packing(len(self.prompt.message.text)) if plain else weights.HEAVY

    def run(self, life: Life, commit: Commit) -> Turn | None:
        """The new turn, or None if it had been sent before."""
        db, key = commit.db, self.key
        head = conversations.reserve(db, key)
        if head.newest and (known := turns.find(db, key, self.id)):
            if known.digest != self.prompt.digest:
                raise InksetError("conflict", f"Turn {self.id} already has another prompt.")
            return None
        if self.refusal:
            raise self.refusal
        life.check_version(head)
        parent = head.newest if self.parent is UNSET else self.parent
        if parent and parent != head.newest:
            turns.get(db, key, parent)
        busy, position = False, head.position + 1
        if head.newest and (ahead := turns.unfinished(db, key)):
            busy = self._make_way(life, commit, ahead, parent, head.newest)
            position = conversations.head(db, key).position + 1

        message, now = self.prompt.message, time.time()
        turn = Turn(self.id, prompt=message, parent=parent, position=position, time=now)
        carried = self._finished_calls(commit, parent) if parent != head.newest else []
        row = turns.add(db, key, turn, self.prompt.digest, self.attended, self.seconds)
        title = head.title or first_title(message)
        conversations.note_turn(db, key, self.id, title, life.version, now)
        for id, data in self.prompt.files.items():
            blobs.add_file(db, key, id, data)
        renamed = [e.Renamed(title)] if title != head.title else []
        commit.log(row, e.TurnAccepted(self.id, message, parent, position, now), *renamed)
        if not busy:
            life.start(commit, row, *carried, opening=None if parent or carried else message)
            turn.state = "running"
        return turn

    def _make_way(
        self,
        life: Life,
        commit: Commit,
        ahead: list[turns.TurnRow],
        parent: str | None,
        newest: str,
    ) -> bool:
        """End a turn that a new prompt ends, and tell whether another is still running."""
        if ahead[0].state == "waiting":
            life.end(commit, ahead[0], "stopped")
        elif not life.owner_is_alive(ahead[0]):
            life.end(commit, ahead[0], "failed", OWNER_DIED)
        if not (ahead := turns.unfinished(commit.db, self.key)):
            return False
        if parent not in (newest, ahead[-1].id) or not self.queue_length:
            raise InksetError("busy", "The conversation is answering. Wait for it, or stop it.")
        if len(ahead) > self.queue_length:
            raise InksetError("too_many", f"The queue is full, at {self.queue_length} prompts.")
        return True

    def _finished_calls(self, commit: Commit, parent: str | None) -> list[e.Event]:
        """A retry of a failed turn starts with its tool results, so that nothing is done twice."""
        attempt = turns.last_attempt(commit.db, self.key, parent, self.prompt.digest)
        if attempt is None or attempt.state != "failed":
            return []
        parts = records.load(commit.db, self.key, attempt.id).answer.parts
        finished = [
            index for index, part in enumerate(parts) if part.call and part.call.result is not None
        ]
        # What led up to the calls comes too: a provider may want its signed reasoning back.
        kept = [
            part
            for part in parts[: max(finished, default=-1) + 1]
            if part.call is None or part.call.result is not None
        ]
        for index, part in enumerate(kept):
            if part.call is None:
                part.id = f"carried-{index}"
        return list(answer_events(Message(), Message(kept), self.id))
