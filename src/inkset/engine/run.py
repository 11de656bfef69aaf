"""One call of an agent: its events go to an outbox, and the outbox to the writer."""

import asyncio
import inspect
from collections.abc import AsyncIterator

import msgspec

from inkset.conversation import events as e
from inkset.conversation.agent import Agent, Request
from inkset.conversation.errors import InksetError
from inkset.conversation.tick import run_ticker
from inkset.engine.approvals import Approvals
from inkset.engine.commit import Commit, Lease
from inkset.engine.limits import Limits
from inkset.engine.outbox import Outbox
from inkset.engine.shifts import Shift
from inkset.engine.writer import Writer
from inkset.store import blobs, conversations
from inkset.telemetry import TurnTrace

_BURST = 64 * 1024  # characters after which an agent waits for its commit


class Run:
    def __init__(self, lease: Lease, writer: Writer, limits: Limits) -> None:
        self.lease = lease
        self.outbox = Outbox(lease)
        self.approvals = Approvals()
        self.abandoned = False
        self._writer = writer
        self._limits = limits
        self.task: asyncio.Task[None] | None = None
        self.trace: TurnTrace | None = None

    def abandon(self) -> None:
        self.abandoned = True
        if self.task:
            self.task.cancel()

    async def call(self, agent: Agent, request: Request) -> None:
        with TurnTrace(agent, request) as self.trace, self._writer.shifts.joined() as shift:
            run_ticker.set(shift.ticker)
            await self._call(agent, request, shift)

    async def _call(self, agent: Agent, request: Request, shift: Shift) -> None:
        stream = agent(request)
        if not isinstance(stream, AsyncIterator):
            if inspect.iscoroutine(stream):
                stream.close()
            message = "An agent is an `async def` function that yields text or events."
            raise InksetError("invalid_agent", message)
        self.outbox.size = sum(len(part.text) for part in request.answer.parts)
        self.approvals.resume(request.answer)
        try:
            await self._drain(stream, shift)
        finally:
            if close := getattr(stream, "aclose", None):
                await close()

    async def _drain(self, stream: AsyncIterator[e.Event | str], shift: Shift) -> None:
        outbox, writer = self.outbox, self._writer
        add_delta, waiting = outbox.add_delta, shift.waiting
        limit = self._limits.answer_characters
        pause_at = min(outbox.size + _BURST, limit)
        unseen: set[type] = {str, e.TextDelta, e.ReasoningDelta}
        async for item in stream:
            if self.abandoned:
                return
            size_before = outbox.size
            if isinstance(item, str):
                add_delta(e.TextDelta, item, None)
            elif isinstance(item, e.Delta):
                add_delta(type(item), item.text, item.part_id)
            else:
                outbox.add(await self._prepared(item))

            if type(item) in unseen and outbox.size > size_before:
                unseen.discard(type(item))
                writer.at_once(outbox)
            elif outbox not in waiting:
                shift.on_tick(outbox)
            if outbox.size > pause_at:
                if outbox.size > limit:
                    message = f"The answer passed the limit of {limit:,} characters."
                    raise InksetError("too_large", message)
                pause_at = min(outbox.size + _BURST, limit)
                writer.at_once(outbox)
                await writer.caught_up()

    async def _prepared(self, event: e.Event) -> e.Event:
        if self.trace:
            self.trace.observe(event)
        self.approvals.note(event)
        if not isinstance(event, e.PartStarted) or (data := event.data) is None:
            return event
        if len(data) > self._limits.body_bytes:
            raise InksetError("too_large", f"A file is over {self._limits.body_bytes:,} bytes.")
        key, id = self.outbox.key, blobs.file_id(data)

        def add_file(commit: Commit) -> None:
            if conversations.head(commit.db, key).run == self.lease.token:
                blobs.add_file(commit.db, key, id, data)

        await self._writer.submit(add_file, key, durable=False)
        attributes = {**event.attributes, "file": id, "size": len(data)}
        return msgspec.structs.replace(event, attributes=attributes, data=None)
