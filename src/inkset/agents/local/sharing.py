"""Lets the worker processes of one backend use one copy of each embedded model."""

import asyncio
import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Client, Connection, Listener
from typing import Any

from inkset.agents.local.child import Children, Report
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
        children = Children()
        accepting = threading.Thread(target=_accept, args=[listener, children], daemon=True)
        accepting.start()
        os.environ[_VARIABLE] = f"{key} {listener.address}"
        try:
            yield
        finally:
            children.stop()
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
                await asyncio.sleep(0.005)
            report: Report = host.recv()
            return report
    except (OSError, EOFError):
        message = "The process that runs this backend's embedded model has ended."
        return Report(error=Error("model_unavailable", message))


def _connect() -> "Connection[Any, Any]":
    key, _, address = os.environ[_VARIABLE].partition(" ")
    return Client(address, authkey=key.encode())


def _accept(listener: Listener, children: Children) -> None:
    while True:
        with suppress(EOFError, ConnectionError):  # a worker died as it connected
            worker = listener.accept()
            if (wanted := worker.recv()) is None:
                return worker.close()
            threading.Thread(target=_answer, args=[worker, children, *wanted], daemon=True).start()


def _answer(
    worker: "Connection[Any, Any]", children: Children, source: AnySource, context_window: int
) -> None:
    with worker, suppress(ConnectionError):
        try:
            worker.send(children.serving(source, context_window).wait())
        except InksetError as error:
            worker.send(Report(error=error.error))
