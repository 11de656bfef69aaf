"""The turns that this process is running, from their leases to their endings."""

import asyncio
import logging
import time

from inkset.conversation.agent import Agent, Capacity, capacity_of
from inkset.conversation.errors import Error, InksetError
from inkset.engine import weights
from inkset.engine.commit import Commit, Lease
from inkset.engine.context import request_for
from inkset.engine.feed import Feed, Unsaved
from inkset.engine.life import Life
from inkset.engine.limits import Limits
from inkset.engine.outbox import Outbox
from inkset.engine.quota import Quota
from inkset.engine.run import Run
from inkset.engine.writer import Writer
from inkset.store.conversations import id_of, user_of
from inkset.store.store import Store

logger = logging.getLogger("inkset.engine")
PAST_DEADLINE = Error("deadline", "The answer ran past its deadline.")


class Runs:
    def __init__(self, agent: Agent, store: Store, life: Life, feed: Feed, limits: Limits) -> None:
        self._agent = agent
        self._store = store
        self._life = life
        self._feed = feed
        self._limits = limits
        self._tasks: set[asyncio.Task[None]] = set()  # also of runs that are still tidying up
        self._by_key: dict[str, Run] = {}
        self.quota = Quota("running turns", limits.running_turns, limits.running_turns_per_user)
        self.writer = Writer(store, self)

    def tokens(self) -> dict[str, str]:
        """Each conversation that has a run here, and the run's token."""
        return {key: run.lease.token for key, run in self._by_key.items()}

    async def capacity(self) -> Capacity:
        return await capacity_of(self._agent)

    def committed(self, commit: Commit) -> None:
        for key, batch in commit.batches:
            self._feed.publish(key, batch)
        for key, token in commit.revoked:
            self._feed.failures.pop(key, None)
            self.abandon(key, token)
        for lease in commit.granted:
            self._start(lease)

    def lost(self, outbox: Outbox, error: Exception) -> None:
        outbox.lost = _explain(outbox.lease, error)
        self.abandon(outbox.key, outbox.lease.token)
        self._feed.fail(outbox.key, Unsaved(outbox.lease.token, outbox.lost))

    def abandon(self, key: str, token: str) -> None:
        """Cancel a run whose ending is not its own to write."""
        run = self._by_key.get(key)
        if run and run.lease.token == token:
            del self._by_key[key]
            self.quota.give_back(user_of(key))
            run.abandon()

    def interrupt(self, key: str, turn: str) -> None:
        """Silence a turn that is about to be stopped, and keep what it has said."""
        run = self._by_key.get(key)
        if run and run.lease.turn.id == turn:
            self.writer.at_once(run.outbox)
            self.abandon(key, run.lease.token)

    async def drain(self, error: Error) -> None:
        """Give the running turns a few seconds, and fail those that need more."""
        deadline = time.monotonic() + self._limits.shutdown_seconds
        while self._by_key and (left := deadline - time.monotonic()) > 0:
            await asyncio.wait(self._tasks, timeout=left)
        while self._by_key:
            await asyncio.wait([self._fail(run, error) for run in list(self._by_key.values())])
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=self._limits.shutdown_seconds)

    def _start(self, lease: Lease) -> None:
        key = lease.turn.key
        if replaced := self._by_key.get(key):  # another process has ended it
            self.abandon(key, replaced.lease.token)
        self._feed.failures.pop(key, None)
        run = Run(lease, self.writer, self._limits)
        # A task of the writer's, so that it inherits nothing from the request that sent it.
        run.task = asyncio.create_task(self._run(run))
        run.task.add_done_callback(self._tasks.discard)
        self._tasks.add(run.task)
        self._by_key[key] = run
        self.quota.take(user_of(key))

    async def _run(self, run: Run) -> None:
        loop = asyncio.get_running_loop()
        seconds = (run.lease.turn.due or 0) - time.time()
        deadline = loop.call_later(seconds, self._fail, run, PAST_DEADLINE)
        state = failure = None
        try:
            history_bytes = (await self.capacity()).history_bytes
            request = await request_for(self._store, run.lease, history_bytes)
            await run.call(self._agent, request)
            state = request.saved
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            failure = None if run.abandoned else _explain(run.lease, error)
        finally:
            deadline.cancel()
        if not run.abandoned:
            await asyncio.wait([self._end(run, failure, state)])

    def _fail(self, run: Run, error: Error) -> asyncio.Future[None]:
        if run.trace:
            run.trace.error = error.code
        self.abandon(run.outbox.key, run.lease.token)
        return self._end(run, error)

    def _end(
        self, run: Run, failure: Error | None, state: bytes | None = None
    ) -> asyncio.Future[None]:
        key, token = run.outbox.key, run.lease.token

        def end(commit: Commit) -> None:
            if error := run.outbox.lost or failure:
                self._life.fail(commit, key, token, error)
            else:
                self._life.finish(commit, run.lease, state, run.approvals.asked)

        def ended(commit: asyncio.Future[None]) -> None:
            self.abandon(key, token)
            if error := commit.exception():
                self._feed.fail(key, Unsaved(token, _explain(run.lease, error)))

        run.outbox.finish()
        self.writer.at_once(run.outbox)
        # A pause reads the whole answer.
        weight = weights.HEAVY if run.approvals.asked else weights.of_packing(len(state or b""))
        done = self.writer.submit(end, key, weight=weight)
        done.add_done_callback(ended)
        return done


def _explain(lease: Lease, error: BaseException) -> Error:
    turn = lease.turn
    where = (turn.id, id_of(turn.key))
    if isinstance(error, InksetError):
        logger.warning("Turn %s of conversation %s failed: %s", *where, error)
        return Error(error.code, error.message.encode(errors="replace").decode())
    logger.error("Turn %s of conversation %s failed", *where, exc_info=error)
    # Its own text may hold a key or a user's data.
    return Error(
        "agent_error", f"The agent raised {type(error).__name__}. The server's log has more."
    )
