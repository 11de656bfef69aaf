"""Every step in a turn's life. Each runs in a transaction, so the first to commit wins."""

import time
from dataclasses import dataclass

from inkset.conversation import events as e
from inkset.conversation.errors import Error, InksetError
from inkset.conversation.messages import Message
from inkset.conversation.turns import ENDINGS, UNDER_WAY, Ending, State, new_id
from inkset.engine.commit import Commit, Lease
from inkset.store import blobs, conversations, records, turns
from inkset.store.database import Database
from inkset.store.turns import TurnRow

TRANSITIONS: dict[State, tuple[State, ...]] = {
    "queued": ("running", "canceled"),
    "running": ("waiting", "completed", "stopped", "canceled", "failed"),
    "waiting": ("running", "stopped"),
}
FOLD_AFTER_SECONDS = 2  # long enough for a dropped reader to resume without a snapshot
OWNER_DIED = Error("crashed", "The server stopped while it was answering.")


@dataclass(frozen=True, slots=True)
class Life:
    database: Database
    version: str | None

    def start(
        self,
        commit: Commit,
        row: TurnRow,
        *carried: e.Event,
        due: float | None = None,
        opening: Message | None = None,
    ) -> None:
        """Give this process the turn to run."""
        resumed = row.state == "waiting"
        row = self._move(
            commit,
            row,
            "running",
            e.TurnStarted(row.id, row.parent),
            owner=self.database.owner,
            due=due or time.time() + row.seconds,
            saved_by=row.saved_by if resumed else self._inherited_state(commit, row),
        )
        if carried:
            commit.log(row, *carried)
        lease = Lease(new_id(), row, opening)
        conversations.set_run(commit.db, row.key, lease.token)
        commit.granted.append(lease)

    def finish(self, commit: Commit, lease: Lease, state: bytes | None, asked: bool) -> None:
        """The agent has returned: the turn completes, or waits for the approvals it asked for."""
        if (row := self._held(commit, lease.turn.key, lease.token)) is None:
            return
        if state is not None:
            blobs.save_state(commit.db, row.key, row.id, state)
            row = row._replace(saved_by=row.id)
        if not asked:
            self.end(commit, row, "completed")
            return
        self.revoke(commit, row.key)
        row = self._move(commit, row, "waiting", e.TurnPaused(row.id), saved_by=row.saved_by)
        undecided = records.load(commit.db, row.key, row.id).answer.undecided
        if undecided and not row.attended:
            commit.log(row, *(e.ApprovalDecided(row.id, call.id, False) for call in undecided))
        if not (undecided and row.attended):
            self.start(commit, row, due=lease.turn.due)  # it never waited, so its time runs on

    def fail(self, commit: Commit, key: str, token: str, error: Error) -> None:
        if row := self._held(commit, key, token):
            self.end(commit, row, "failed", error)

    def stop(self, commit: Commit, key: str, id: str, ending: Ending) -> None:
        row = turns.get(commit.db, key, id)
        if row.state == "running" and not self.owner_is_alive(row):
            self.end(commit, row, "failed", OWNER_DIED)
        elif row.state == "running":
            self.end(commit, row, ending)
        elif row.state not in ENDINGS:
            self.end(commit, row, "canceled" if row.state == "queued" else "stopped")

    def decide(self, commit: Commit, key: str, id: str, call_id: str, approved: bool) -> None:
        row = turns.get(commit.db, key, id)
        answer = records.load(commit.db, key, id).answer
        if call_id not in (p.id for p in answer.parts if p.call and p.call.question is not None):
            raise InksetError("not_found", f"Turn {id} asked for no approval of {call_id!r}.")
        undecided = {part.id for part in answer.undecided}
        if call_id in undecided:
            self.check_version(conversations.head(commit.db, key))
            commit.log(row, e.ApprovalDecided(id, call_id, approved))
            if row.state == "waiting" and len(undecided) == 1:
                self.start(commit, row)

    def end(self, commit: Commit, row: TurnRow, ending: Ending, error: Error | None = None) -> None:
        """End a turn, and hand its conversation to the queue."""
        saved_by = row.saved_by
        if saved_by == row.id and ending != "completed":
            # It was saved at a pause, for the rest of a turn that will never come.
            blobs.drop_state(commit.db, row.key, row.id)
            saved_by = self._inherited_state(commit, row)
        due = time.time() + FOLD_AFTER_SECONDS
        self._move(
            commit, row, ending, e.TurnEnded(row.id, ending, error), due=due, saved_by=saved_by
        )
        if row.state not in UNDER_WAY:
            return
        self.revoke(commit, row.key)
        queue = turns.unfinished(commit.db, row.key)
        if ending == "failed":
            for queued in queue:
                self.end(commit, queued, "canceled")
        elif queue:
            self.start(commit, queue[0]._replace(parent=row.id))

    def owner_is_alive(self, row: TurnRow) -> bool:
        return row.owner == self.database.owner or self.database.is_alive(row.owner or "")

    def check_version(self, head: conversations.Head) -> None:
        if head.newest and head.version != self.version:
            raise InksetError(
                "version_mismatch",
                f"This conversation was saved under version {head.version!r}, and the app is "
                f"version {self.version!r}. Start a new conversation, or run that version.",
            )

    def _move(
        self,
        commit: Commit,
        row: TurnRow,
        state: State,
        event: e.Event,
        *,
        saved_by: str | None,
        owner: str | None = None,
        due: float | None = None,
    ) -> TurnRow:
        assert state in TRANSITIONS[row.state], (row.state, state)
        commit.log(row, event)
        moved = row._replace(state=state, owner=owner, due=due, saved_by=saved_by)
        return turns.update(commit.db, moved)

    def _held(self, commit: Commit, key: str, token: str) -> TurnRow | None:
        if conversations.head(commit.db, key).run != token:
            return None
        return turns.unfinished(commit.db, key)[0]

    def revoke(self, commit: Commit, key: str) -> None:
        if token := conversations.head(commit.db, key).run:
            conversations.set_run(commit.db, key, None)
            commit.revoked.append((key, token))

    def _inherited_state(self, commit: Commit, row: TurnRow) -> str | None:
        parent = row.parent
        while parent:
            ancestor = turns.get(commit.db, row.key, parent)
            # A turn that was withdrawn from the queue never learnt its branch's state.
            if ancestor.state != "canceled":
                return ancestor.saved_by
            parent = ancestor.parent
        return None
