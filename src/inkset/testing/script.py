"""What a `ScriptedModel` can be told to answer."""

import asyncio
import threading
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, get_args, get_origin

PATIENCE = 60.0  # seconds, after which a test's wait is a failure


class Signal:
    """Something that happens once: `await signal`, or in sync code `signal.wait()`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._future: Future[None] = Future()
        self._future.set_running_or_notify_cancel()  # so that no waiter can cancel it

    def set(self) -> None:
        with self._lock:
            if not self._future.done():
                self._future.set_result(None)

    def is_set(self) -> bool:
        return self._future.done()

    def wait(self, timeout: float = PATIENCE) -> None:
        self._future.result(timeout)

    async def forever(self) -> None:
        await asyncio.wrap_future(self._future)

    def __await__(self) -> Generator[Any, None, None]:
        return asyncio.wait_for(self.forever(), PATIENCE).__await__()


@dataclass(frozen=True)
class Reasoning:
    text: str


@dataclass(frozen=True)
class Call:
    """A tool call. Arguments given as a string are sent as they are."""

    name: str
    arguments: Mapping[str, Any] | str = field(default_factory=dict)
    id: str | None = None


class Pause:
    """Silence until `release()`."""

    def __init__(self) -> None:
        self.reached = Signal()
        self.released = Signal()

    def release(self) -> None:
        self.released.set()


class Cut:
    """The body ends cleanly here, with neither a finish reason nor `[DONE]`."""


class Reset:
    """The connection breaks here."""


Step = str | Reasoning | Call | Pause | Cut | Reset | bytes | dict[str, Any]
"""A string is a text delta, a dict is a whole `delta` object, and bytes are sent as they are."""
_STEPS = tuple(get_origin(kind) or kind for kind in get_args(Step))


class Reply:
    """Steps, then a finish reason, usage and `[DONE]`. `rate` is steps a second."""

    def __init__(
        self,
        *steps: Step,
        finish: str | None = None,
        usage: tuple[int, int] | None = None,
        rate: float | None = None,
    ) -> None:
        for step in steps:
            if not isinstance(step, _STEPS):
                names = ", ".join(kind.__name__ for kind in _STEPS)
                raise TypeError(f"A step is an instance of one of {names}, not {step!r}.")
        self.steps = steps
        self.finish = finish or ("tool_calls" if Call in map(type, steps) else "stop")
        self.usage = usage
        self.rate = rate


class Raw(Reply):
    """A whole 200 body, written `piece` bytes at a time."""

    def __init__(self, body: bytes, piece: int | None = None) -> None:
        size = piece or len(body) or 1
        super().__init__(*(body[at : at + size] for at in range(0, len(body), size)), Cut())


@dataclass(frozen=True)
class Failure:
    """An HTTP error. A string is wrapped in OpenAI's error object, and bytes are the body."""

    status: int
    message: str | bytes = "The scripted model failed."
    headers: Mapping[str, str] = field(default_factory=dict)


Answer = Step | Sequence[Step] | Reply | Failure


def reply_of(answer: Answer) -> Reply | Failure:
    if isinstance(answer, Reply | Failure):
        return answer
    if isinstance(answer, Sequence) and not isinstance(answer, str | bytes):
        return Reply(*answer)
    return Reply(answer)
