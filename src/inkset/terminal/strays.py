"""Catches what a backend in this process prints or logs, which would break the screen."""

import io
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout


class _Lines(io.StringIO):
    def __init__(self, deliver: Callable[[str], object]) -> None:
        super().__init__()
        self._deliver = deliver
        self._unended = ""

    def write(self, text: str) -> int:
        lines, newline, self._unended = (self._unended + text).rpartition("\n")
        if newline:
            self._deliver(lines)
        return len(text)


@contextmanager
def strays_to(deliver: Callable[[str], object]) -> Iterator[None]:
    """`deliver` gets whole lines, on the thread that wrote them."""
    lines = _Lines(deliver)
    with ExitStack() as stack:
        for handler in logging.getLogger().handlers:
            if isinstance(handler, logging.StreamHandler) and handler.stream is sys.stderr:
                stack.callback(handler.setStream, handler.setStream(lines))
        stack.enter_context(redirect_stdout(lines))
        stack.enter_context(redirect_stderr(lines))
        yield
