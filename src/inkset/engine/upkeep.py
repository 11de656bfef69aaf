"""Work that no request asks for: following other processes, failing orphans, and folding."""

import asyncio
import logging
import time
from collections.abc import Collection
from functools import partial

from inkset.conversation.backend import Batch
from inkset.conversation.errors import Error, InksetError
from inkset.conversation.tick import TICK_SECONDS
from inkset.conversation.turns import Turn
from inkset.engine import weights
from inkset.engine.commit import Commit
from inkset.engine.feed import Feed
from inkset.engine.life import OWNER_DIED, Life
from inkset.engine.runs import PAST_DEADLINE, Runs
from inkset.store import conversations, log, records, search, turns
from inkset.store.database import Connection
from inkset.store.store import Store
from inkset.store.turns import TurnRow
from inkset.store.words import words_of

logger = logging.getLogger("inkset.engine")
_FOLDS_PER_COMMIT = 16  # every stream waits for that commit
_TEXT_PER_COMMIT = 250_000
_UNSAVED = Error("store_failed", "The store failed while the answer was being saved.")
Folded = tuple[TurnRow, records.Fold, list[str]]


class Upkeep:
    def __init__(self, store: Store, life: Life, feed: Feed, runs: Runs) -> None:
        self._store = store
        self._life = life
        self._feed = feed
        self._runs = runs
        self._missed_changes = False
        self._unfoldable: set[int] = set()
        self._folding = asyncio.Lock()

    async def follow_others(self) -> float | None:
        """Once another process has been seen to write, this asks to be called at every tick."""
        changed = await self._store.changed_elsewhere()
        if self._missed_changes:
            changed = None
        if changed is not None and not changed:
            return None
        await self._pass_on(changed)
        return TICK_SECONDS

    async def _pass_on(self, changed: Collection[str] | None) -> None:
        """Publish what others committed, and cancel the runs that they ended."""
        tokens, positions = self._runs.tokens(), dict(self._feed.positions)
        keys = [
            key
            for key in tokens.keys() | positions.keys()
            if changed is None or conversations.id_of(key) in changed
        ]
        if not keys:
            return
        self._missed_changes = True
        news = await self._store.read(_news, keys, positions)
        self._missed_changes = False
        for key, run, batch in news:
            if batch:
                self._feed.publish(key, batch)
            if key in tokens and tokens[key] != run:
                self._runs.abandon(key, tokens[key])

    async def fail_orphans(self) -> None:
        """Fail the running turns that nobody is running, and those past their deadline."""
        running = await self._store.glance(turns.running)
        database, ours = self._store.database, self._runs.tokens()
        if any(owner == database.owner and ours.get(key) != run for key, run, owner, _ in running):
            await self._runs.writer.caught_up()  # its lease may be on its way to us
            ours = self._runs.tokens()
        others = {owner for _, _, owner, _ in running} - {database.owner}
        dead = {owner for owner in others if not await asyncio.to_thread(database.is_alive, owner)}
        endings = []
        for key, run, owner, deadline in running:
            if owner == database.owner and ours.get(key) != run:
                error = failure.error if (failure := self._feed.failures.get(key)) else _UNSAVED
            elif owner in dead:
                error = OWNER_DIED
            elif owner in others and time.time() > deadline:
                error = PAST_DEADLINE
            else:
                continue
            fail = partial(self._life.fail, key=key, token=run, error=error)
            endings.append(self._runs.writer.submit(fail, key))
        await asyncio.gather(*endings)

    async def forget_failures(self) -> None:
        """A turn that we could not end may have been ended by another process."""
        if failures := dict(self._feed.failures):
            heads = await self._store.read(conversations.positions_and_runs, list(failures))
            for key, (_, run) in heads.items():
                if run != failures[key].token and self._feed.failures.get(key) is failures[key]:
                    del self._feed.failures[key]

    async def fold(self, user: str | None = None) -> None:
        """Make one indexed record of each ended turn that is due, or of all of one user's."""
        while await self._store.glance(self._due, user, 1):
            async with self._folding:
                folds = await self._store.read(self._folds, user)
                keys = (row.key for row, _, _ in folds)
                await self._runs.writer.submit(
                    partial(_save, folds), *keys, durable=False, weight=sum(map(_weight, folds))
                )

    def _due(self, db: Connection, user: str | None, most: int) -> list[TurnRow]:
        rows = turns.to_fold(db, time.time(), user, most + len(self._unfoldable))
        return [row for row in rows if row.number not in self._unfoldable]

    def _folds(self, db: Connection, user: str | None) -> list[Folded]:
        folds: list[Folded] = []
        room = _TEXT_PER_COMMIT
        for row in self._due(db, user, _FOLDS_PER_COMMIT):
            if room > 0 and (turn := self._readable(db, row)):
                text = search.text_of(turn)
                room -= len(text)
                folds.append((row, records.fold_of(turn), words_of(text)))
        return folds

    def _readable(self, db: Connection, row: TurnRow) -> Turn | None:
        try:
            return records.load(db, row.key, row.id)
        except InksetError as error:
            if error.code != "store_corrupt":
                raise
            logger.error("%s", error)
            self._unfoldable.add(row.number)
            return None


def _weight(folded: Folded) -> float:
    _, fold, words = folded
    # Saving it also deletes its events, which take up several times its record.
    return weights.STEP + weights.of_text(50 * len(fold.record)) + weights.of_indexing(len(words))


def _save(folds: list[Folded], commit: Commit) -> None:
    for row, fold, words in folds:
        if records.save_fold(commit.db, row, fold):
            search.index_turn(commit.db, row.key, row.number, words)


def _news(
    db: Connection, keys: list[str], positions: dict[str, int]
) -> list[tuple[str, str | None, Batch | None]]:
    news = []
    for key, (last, run) in conversations.positions_and_runs(db, keys).items():
        batch = None
        if positions.get(key, last) < last:
            # An empty batch shows readers a gap, so that they catch up by themselves.
            batch = log.between(db, key, positions[key], last) or Batch(last)
        news.append((key, run, batch))
    return news
