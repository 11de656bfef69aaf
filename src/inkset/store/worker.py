"""One thread that works in order. An executor's two futures and locks cost as much as a commit."""

import asyncio
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar

from inkset.conversation.errors import InksetError

T = TypeVar("T")


class Worker:
    def __init__(self, name: str) -> None:
        self._unfinished = 0
        self._closed = False
        self._loop = asyncio.get_running_loop()
        self._works: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None]
        self._works = SimpleQueue()
        self._thread = threading.Thread(target=self._work, name=name, daemon=True)
        self._thread.start()

    @property
    def idle(self) -> bool:
        return not (self._unfinished or self._closed)

    def submit(self, work: Callable[[], T]) -> asyncio.Future[T]:
        """The work is done even if its future is cancelled."""
        if self._closed:
            raise InksetError("shutting_down", "The store has been closed.")
        done: asyncio.Future[T] = self._loop.create_future()
        self._unfinished += 1
        self._works.put((work, done))
        return done

    def close(self) -> None:
        self._closed = True
        self._works.put(None)

    def join(self) -> None:
        self._thread.join()

    def _work(self) -> None:
        for work, done in iter(self._works.get, None):
            try:
                outcome = done.set_result, work()
            except Exception as error:
                outcome = done.set_exception, error
            self._loop.call_soon_threadsafe(self._settle, done, *outcome)
            del work, done, outcome  # which may hold an attachment

    def _settle(self, done: asyncio.Future[Any], tell: Callable[[Any], None], value: Any) -> None:
        self._unfinished -= 1
        if not done.cancelled():
            tell(value)
