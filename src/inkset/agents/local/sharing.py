"""Lets the worker processes of one backend use one copy of each embedded model."""

import asyncio
import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Client, Connection, Listener
from typing import Any

from inkset.agents.local.child import Child, Report
from inkset.agents.local.spec import AnySource
from inkset.conversation.errors import Error, InksetError

_VARIABLE = "INKSET_MODEL_HOST"


@contextmanager
def share_local_models() -> Iterator[None]:
    """Start workers inside this block, and this process runs the models that they enter.

    Nothing starts until a worker asks, and a model outlives a worker that is replaced.
    """
    key = secrets.token_hex(16)
    with Listener(backlog=64, authkey=key.encode()) as listener:
        host = _Host()
        accepting = threading.Thread(target=host.accept, args=[listener], daemon=True)
        accepting.start()
        os.environ[_VARIABLE] = f"{key} {listener.address}"
        try:
            yield
        finally:
            host.close()
            with _connect() as connection:
                connection.send(None)  # closing the listener would not wake `accept`
            del os.environ[_VARIABLE]
            accepting.join()


def is_shared() -> bool:
    return _VARIABLE in os.environ


async def ask_host(source: AnySource, context_window: int) -> Report:
    try:
        with await asyncio.to_thread(_connect) as host:
            host.send((source, context_window))
            while not host.poll():  # noqa: ASYNC110  (a thread that waited could not be cancelled)
                await asyncio.sleep(0.05)
            report: Report = host.recv()
            return report
    except (OSError, EOFError):
        message = "The process that runs this backend's embedded model has ended."
        return Report(error=Error("model_unavailable", message))


def _connect() -> "Connection[Any, Any]":
    key, _, address = os.environ[_VARIABLE].partition(" ")
    return Client(address, authkey=key.encode())


class _Host:
    def __init__(self) -> None:
        self._children: dict[tuple[AnySource, int], Child] = {}
        self._lock = threading.Lock()
        self._closed = False

    def accept(self, listener: Listener) -> None:
        while True:
            with suppress(EOFError, ConnectionError):  # a worker died as it connected
                worker = listener.accept()
                if (wanted := worker.recv()) is None:
                    return worker.close()
                threading.Thread(target=self._answer, args=[worker, wanted], daemon=True).start()

    def close(self) -> None:
        with self._lock, ExitStack() as stack:
            self._closed = True
            for child in self._children.values():
                stack.callback(child.stop)

    def _answer(self, worker: "Connection[Any, Any]", wanted: tuple[AnySource, int]) -> None:
        with worker, suppress(ConnectionError):
            try:
                worker.send(self._child(wanted).wait())
            except InksetError as error:
                worker.send(Report(error=error.error))

    def _child(self, wanted: tuple[AnySource, int]) -> Child:
        with self._lock:
            if self._closed:
                raise InksetError("model_unavailable", "The backend is shutting down.")
            if wanted not in self._children:
                self._children[wanted] = Child(*wanted)
            return self._children[wanted]
