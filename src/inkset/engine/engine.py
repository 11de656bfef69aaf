"""An agent and a store, running."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress

from inkset.conversation.agent import Agent
from inkset.conversation.errors import Error, InksetError
from inkset.engine.background import repeating, running
from inkset.engine.feed import Feed
from inkset.engine.life import Life
from inkset.engine.limits import Limits
from inkset.engine.quota import Quota
from inkset.engine.runs import Runs
from inkset.engine.upkeep import Upkeep
from inkset.store.store import Location, Store

logger = logging.getLogger("inkset.engine")
SHUTTING_DOWN = Error("shutting_down", "The server was shut down.")
_SWEEP_SECONDS = 0.5
_UNTIL_ANOTHER_WRITES_SECONDS = 0.25


class Engine:
    def __init__(self, agent: Agent, store: Store, version: str | None, limits: Limits) -> None:
        self.store = store
        self.limits = limits
        self.life = Life(store.database, version)
        self.feed = Feed(store)
        self.runs = Runs(agent, store, self.life, self.feed, limits)
        self.upkeep = Upkeep(store, self.life, self.feed, self.runs)
        self.streams = Quota("open streams", limits.streams, limits.streams_per_user)
        self._draining: asyncio.Task[None] | None = None

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        agent: Agent,
        location: Location,
        version: str | None = None,
        limits: Limits | None = None,
    ) -> AsyncIterator["Engine"]:
        async with AsyncExitStack() as stack:
            store = await stack.enter_async_context(Store.open(location))
            logger.info("Conversations are stored in %s", store.database.description)
            if isinstance(agent, AbstractAsyncContextManager):
                await stack.enter_async_context(agent)
            engine = cls(agent, store, version, limits or Limits())
            for work in (
                running(engine.runs.writer.work()),
                repeating(engine.upkeep.follow_others, _UNTIL_ANOTHER_WRITES_SECONDS),
                repeating(engine._sweep, _SWEEP_SECONDS),
                repeating(engine._tidy, _SWEEP_SECONDS),
            ):
                await stack.enter_async_context(work)
            stack.push_async_callback(engine.drain)
            await engine.upkeep.fail_orphans()
            yield engine

    @property
    def draining(self) -> bool:
        return self._draining is not None

    async def drain(self) -> None:
        """Take no more turns, end the running ones within a few seconds, and let readers go."""
        self._draining = self._draining or asyncio.create_task(self._drain())
        await asyncio.shield(self._draining)

    async def _drain(self) -> None:
        with suppress(InksetError):
            await self.runs.writer.caught_up()
        await self.runs.drain(SHUTTING_DOWN)
        self.feed.close(SHUTTING_DOWN)

    async def _sweep(self) -> None:
        await self.upkeep.fail_orphans()
        await self.upkeep.forget_failures()

    async def _tidy(self) -> None:
        await self.upkeep.fold()
        await self.store.erase_deleted()
