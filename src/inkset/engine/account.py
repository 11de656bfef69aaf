"""The engine as one user sees it: a `Backend` in which nobody else's conversations exist."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial

from inkset.conversation.backend import Accepts, Attachment, Backend, Batch, Prompt
from inkset.conversation.errors import InksetError
from inkset.conversation.events import Renamed
from inkset.conversation.turns import Conversation, Ending, Listing, Turn, checked_id
from inkset.engine import prompts
from inkset.engine.admission import Admission
from inkset.engine.commit import Commit
from inkset.engine.engine import SHUTTING_DOWN, Engine
from inkset.engine.importing import Imported, import_turns
from inkset.store import blobs, conversations, log, records, search, turns
from inkset.store.database import Connection


class Account(Backend):
    def __init__(self, engine: Engine, user: str = "") -> None:
        self.user = user
        self.engine = engine
        self._store = engine.store
        self._submit = engine.runs.writer.submit

    async def send(self, conversation: str, turn: str, prompt: Prompt) -> Turn:
        return (await self.admit(conversation, turn, prompt))[0]

    async def admit(
        self,
        conversation: str,
        turn: str,
        prompt: Prompt,
        *,
        queue: bool = True,
        seconds: float | None = None,
    ) -> tuple[Turn, bool]:
        """Send a prompt, and tell whether its turn is new. Without `queue`, busy is an error."""
        engine, key = self.engine, self._key(conversation)
        admission = Admission(
            key,
            checked_id(turn, "turn"),
            await self._checked(conversation, prompt),
            checked_id(prompt.parent, "turn") if isinstance(prompt.parent, str) else prompt.parent,
            prompt.attended,
            seconds or engine.limits.turn_seconds,
            engine.limits.queued_turns if queue else 0,
            InksetError(SHUTTING_DOWN.code, SHUTTING_DOWN.message)
            if engine.draining
            else engine.runs.quota.refusal(self.user),
        )
        with engine.runs.quota.holding(self.user):
            new = await self._submit(
                partial(admission.run, engine.life), key, weight=admission.weight
            )
        if new is None:
            return await self._store.read(records.load, key, admission.id), False
        await asyncio.sleep(0)  # the model's request leaves first, and we reply while it thinks
        return new, True

    async def stop(self, conversation: str, turn: str) -> Turn:
        await self._end(conversation, turn, "stopped")
        return await self.turn(conversation, turn)

    def abandon(self, conversation: str, turn: str, ending: Ending) -> None:
        """End the turn of a reader who has left, ahead of any later request."""
        # Nobody is there to hear of an error, and a turn that is left running gets failed.
        self._end(conversation, turn, ending).add_done_callback(asyncio.Future.exception)

    def open_stream(self) -> AbstractContextManager[None]:
        """Count a response that lasts against the limits."""
        if refusal := self.engine.streams.refusal(self.user):
            raise refusal
        return self.engine.streams.holding(self.user)

    async def decide(self, conversation: str, turn: str, call: str, approved: bool) -> Turn:
        key, id, decide = self._key(conversation), checked_id(turn, "turn"), self.engine.life.decide
        await self._submit(lambda commit: decide(commit, key, id, call, approved), key)
        return await self.turn(conversation, turn)

    async def turn(self, conversation: str, turn: str) -> Turn:
        key = self._key(conversation)
        found = await self._store.read(records.load, key, checked_id(turn, "turn"))
        if found.state == "running":
            self.engine.feed.check(key)
        return found

    async def turns_by_prefix(self, conversation: str, prefixes: list[str]) -> list[turns.TurnRow]:
        """The turns whose ids start with the first of these prefixes that any does."""
        return await self._store.read(_by_prefix, self._key(conversation), prefixes)

    async def import_turns(self, conversation: str, earlier: Sequence[Imported]) -> None:
        """Begin a conversation with turns from elsewhere. One that exists is left as it is."""
        key, engine = self._key(conversation), self.engine
        await self._submit(partial(import_turns, engine.life, engine.limits, key, earlier), key)

    async def snapshot(self, conversation: str, before: int | None = None) -> Conversation:
        return await self._store.read(_existing_snapshot, self._key(conversation), before)

    def read(self, conversation: str, position: int | None = None) -> AsyncGenerator[Batch, None]:
        return self.engine.feed.read(self._key(conversation), position)

    async def conversations(self, query: str = "", cursor: str | None = None) -> Listing:
        if not query.strip():
            return await self._store.read(conversations.listing, self.user, cursor)
        await self.engine.upkeep.fold(self.user)  # a turn is indexed when it is folded
        return await self._store.read(search.search, self.user, query, cursor)

    async def rename(self, conversation: str, title: str) -> None:
        key, title = self._key(conversation), prompts.title_of(title)
        if not title:
            raise InksetError("bad_request", "The title is blank.")

        def rename(commit: Commit) -> None:
            conversations.existing_head(commit.db, key)
            conversations.set_title(commit.db, key, title)
            search.index_title(commit.db, key, title)
            commit.batches.append((key, log.append(commit.db, key, log.NO_TURN, [Renamed(title)])))

        await self._submit(rename, key)

    async def delete(self, conversation: str) -> None:
        key = self._key(conversation)

        def delete(commit: Commit) -> None:
            conversations.existing_head(commit.db, key)
            self.engine.life.revoke(commit, key)
            search.unindex(commit.db, key)
            commit.batches.append((key, Batch(conversations.delete(commit.db, key))))

        await self._submit(delete, key)
        with suppress(InksetError):  # it is deleted, and the sweep goes on with the rest
            await self._store.erase_deleted()

    async def file(self, conversation: str, file: str) -> bytes:
        key = self._key(conversation)
        return await self._store.read(blobs.read_file, key, checked_id(file, "file"))

    async def accepts(self) -> Accepts:
        return Accepts((await self.engine.runs.capacity()).images)

    def _key(self, conversation: str) -> str:
        return conversations.key_of(self.user, checked_id(conversation))

    def _end(self, conversation: str, turn: str, ending: Ending) -> asyncio.Future[None]:
        key, id = self._key(conversation), checked_id(turn, "turn")
        self.engine.runs.interrupt(key, id)
        return self._submit(partial(self.engine.life.stop, key=key, id=id, ending=ending), key)

    async def _checked(self, conversation: str, prompt: Prompt) -> prompts.Checked:
        prompts.check(prompt, self.engine.limits)
        if not prompt.attachments:
            return prompts.message_of(prompt.text, [], images=False)
        files = [(each.name, await self._data(conversation, each)) for each in prompt.attachments]
        images = (await self.accepts()).images
        return await asyncio.to_thread(prompts.message_of, prompt.text, files, images)

    async def _data(self, conversation: str, attachment: Attachment) -> bytes:
        if attachment.data is not None:
            return attachment.data
        if attachment.file is None:
            raise InksetError("bad_request", f"{attachment.name} has neither `data` nor `file`.")
        return await self.file(conversation, attachment.file)


def _by_prefix(db: Connection, key: str, prefixes: list[str]) -> list[turns.TurnRow]:
    return next(filter(None, (turns.with_prefix(db, key, prefix) for prefix in prefixes)), [])


def _existing_snapshot(db: Connection, key: str, before: int | None) -> Conversation:
    conversations.existing_head(db, key)
    return records.snapshot(db, key, before)
