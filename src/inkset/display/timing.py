"""The pacer and the render scheduler, driven by the event loop's clock."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Hashable, Iterable
from typing import Generic, TypeVar

from inkset.conversation.events import Event, TextDelta
from inkset.display.pacer import Pacer, Pacing
from inkset.display.scheduler import RENDER_SECONDS, RenderScheduler

K = TypeVar("K", bound=Hashable)
_READ_AHEAD = 4096  # events


class _Alarm:
    def __init__(self, ring: Callable[[float], None]) -> None:
        self._ring = ring
        self._timer: asyncio.TimerHandle | None = None
        self._when: float | None = None

    def set(self, when: float | None) -> None:
        if when == self._when:
            return
        if self._timer:
            self._timer.cancel()
        self._when = when
        loop = asyncio.get_running_loop()
        self._timer = None if when is None else loop.call_at(max(when, 0), self._fire, when)

    def _fire(self, when: float) -> None:
        self._timer = self._when = None
        # A loop rounds its timers, so one can ring just before its time.
        self._ring(max(when, asyncio.get_running_loop().time()))


class PacedSink:
    """Hands the events that it is given to `deliver`, at an even pace."""

    def __init__(self, pacing: Pacing, deliver: Callable[[Event], object]) -> None:
        self._pacer = Pacer(pacing)
        self._deliver = deliver
        self._alarm = _Alarm(self._release)

    @property
    def empty(self) -> bool:
        return self._pacer.due is None

    def push(self, events: Iterable[Event], *, last: bool = False) -> None:
        now = asyncio.get_running_loop().time()
        for event in events:
            self._pacer.push(event, now)
        if last:
            self._pacer.end(now)
        self._release(now)

    def flush(self) -> None:
        self._alarm.set(None)
        for event in self._pacer.flush():
            self._deliver(event)

    def _release(self, now: float) -> None:
        events = self._pacer.release(now)
        self._alarm.set(self._pacer.due)
        for event in events:
            self._deliver(event)


async def paced(
    stream: AsyncIterable[Event | str], pacing: Pacing | None = None
) -> AsyncGenerator[Event, None]:
    """Any stream of events, paced. If it raises, its text comes at once, and then its error."""
    released: asyncio.Queue[Event | None] = asyncio.Queue()
    sink = PacedSink(pacing or Pacing(), released.put_nowait)

    async def read() -> None:
        try:
            async for event in stream:
                sink.push([TextDelta(event) if isinstance(event, str) else event])
                if released.qsize() > _READ_AHEAD:
                    await released.join()
            sink.push((), last=True)
        except Exception:
            sink.flush()
            raise
        finally:
            released.put_nowait(None)
            if close := getattr(stream, "aclose", None):
                await close()

    reading = asyncio.create_task(read())
    try:
        while not (reading.done() and sink.empty and released.empty()):
            event = await released.get()
            released.task_done()
            if event is None:
                await reading
            else:
                yield event
    finally:
        sink.flush()
        reading.cancel()
        await asyncio.wait([reading])


class RenderLoop(Generic[K]):
    """Calls `render` with what was marked: soon after a first mark, then once an interval."""

    def __init__(
        self, render: Callable[[list[K]], object], seconds: float = RENDER_SECONDS
    ) -> None:
        self._scheduler: RenderScheduler[K] = RenderScheduler(seconds)
        self._render = render
        self._alarm = _Alarm(self._fire)

    def mark(self, changed: K) -> None:
        self._scheduler.mark(changed)
        self._alarm.set(self._scheduler.due)

    def flush(self) -> None:
        """Render what is left now, as the last render."""
        if (due := self._scheduler.due) is not None:
            self._alarm.set(None)
            self._fire(max(due, asyncio.get_running_loop().time()))

    def cancel(self) -> None:
        self._alarm.set(None)

    def _fire(self, now: float) -> None:
        if changed := self._scheduler.take(now):
            self._render(changed)
