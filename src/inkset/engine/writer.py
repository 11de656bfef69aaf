"""The one writer: it commits for all running turns together, and then wakes their readers."""

import asyncio
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeVar

from inkset.conversation.errors import InksetError
from inkset.engine import weights
from inkset.engine.commit import Commit
from inkset.engine.outbox import Outbox
from inkset.engine.shifts import Shift, Shifts
from inkset.store import log
from inkset.store.database import Connection, Mode
from inkset.store.store import Store

T = TypeVar("T")


class Outcomes(Protocol):
    def committed(self, commit: Commit) -> None: ...

    def lost(self, outbox: Outbox, error: Exception) -> None: ...


class _Step(NamedTuple):
    keys: tuple[str, ...]
    run: Callable[[Commit], Any]
    durable: bool
    weight: float
    done: asyncio.Future[Any]


class Writer:
    def __init__(self, store: Store, outcomes: Outcomes) -> None:
        self._store = store
        self._outcomes = outcomes
        self._steps: list[_Step] = []
        self._urgent: set[Outbox] = set()
        self._wake = asyncio.Event()
        self.shifts = Shifts(self._tick)

    def at_once(self, outbox: Outbox) -> None:
        """Commit an outbox now, ahead of any step that is submitted after this."""
        self._urgent.add(outbox)
        self._wake.set()

    def submit(
        self,
        run: Callable[[Commit], T],
        *keys: str,
        durable: bool = True,
        weight: float = weights.HEAVY,
    ) -> asyncio.Future[T]:
        """Run a step on these conversations, in order, even if nobody waits for its result."""
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._steps.append(_Step(keys, run, durable, weights.STEP + weight, done))
        self._wake.set()
        return done

    async def caught_up(self) -> None:
        """Wait until all that was submitted, or is urgent, has committed and taken effect."""
        await self.submit(lambda _: None, durable=False, weight=0)

    async def work(self) -> None:
        while True:
            await self._wake.wait()
            self._wake.clear()
            weight = weights.of_text(sum([each.size - each.taken for each in self._urgent]))
            outputs = {outbox: taken for outbox in self._urgent if (taken := outbox.take()).events}
            steps, self._steps = self._steps, []
            weight += weights.ROW * len(outputs) + sum([step.weight for step in steps])
            self._urgent.clear()
            if outputs or steps:
                await self._commit(outputs, steps, weight)

    def _tick(self, shift: Shift) -> None:
        if shift.waiting:
            self._urgent |= shift.waiting
            shift.waiting.clear()
            self._wake.set()

    async def _commit(
        self, outputs: dict[Outbox, log.Output], steps: list[_Step], weight: float
    ) -> None:
        def write(db: Connection) -> list[tuple[Commit, Any]]:
            appended = Commit(db, log.append_outputs(db, outputs.values()))
            return [(appended, None), *(_attempt(db, step) for step in steps)]

        mode: Mode = "durable" if any(step.durable for step in steps) else "write"
        keys = {output.key for output in outputs.values()}.union(*(step.keys for step in steps))
        try:
            pages = weight if weight <= weights.LIGHT else None
            written = await self._store.write(write, mode, keys, pages)
            commits, results = zip(*written, strict=True)
        except Exception as error:
            for outbox in outputs:
                self._outcomes.lost(outbox, error)
            commits, results = (), (error,) * (len(steps) + 1)
        for commit in commits:
            self._outcomes.committed(commit)
        for step, result in zip(steps, results[1:], strict=True):
            if step.done.cancelled():
                continue
            if isinstance(result, Exception):
                step.done.set_exception(result)
            else:
                step.done.set_result(result)


def _attempt(db: Connection, step: _Step) -> tuple[Commit, Any]:
    """A step that is refused leaves no trace, and fails nobody else."""
    commit = Commit(db)
    db.run("SAVEPOINT step")
    try:
        result = step.run(commit)
    except Exception as refusal:
        try:
            db.run("ROLLBACK TO step")
        except InksetError:
            raise refusal from None  # the database has given up the whole transaction
        commit, result = Commit(db), refusal
    db.run("RELEASE step")
    return commit, result
