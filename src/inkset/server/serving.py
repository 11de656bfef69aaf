"""Runs an app on uvicorn: in the foreground, or on a thread beside a client."""

import asyncio
import gc
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from itertools import count
from math import ceil
from types import FrameType
from typing import Any

import uvicorn

from inkset.conversation.addresses import is_loopback
from inkset.conversation.errors import InksetError
from inkset.conversation.tick import next_tick
from inkset.engine.limits import Limits
from inkset.server.app import App
from inkset.server.guards import HOW_TO_IDENTIFY
from inkset.server.heads import BoundedHeads
from inkset.server.page_sockets import PageSockets
from inkset.store import tokens
from inkset.store.store import database_at


def settings(limits: Limits | None = None) -> dict[str, Any]:
    return {
        "http": BoundedHeads,
        "ws": PageSockets,
        "log_config": None,
        "access_log": False,
        "proxy_headers": False,  # the guards must see the real peer
        "server_header": False,
        "timeout_keep_alive": 75,  # longer than clients and proxies keep theirs
        "timeout_graceful_shutdown": ceil((limits or Limits()).shutdown_seconds) + 2,
    }


class _Server(uvicorn.Server):
    def __init__(self, app: App) -> None:
        super().__init__(uvicorn.Config(app, lifespan="off", **settings(app.limits)))
        self._app = app

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # uvicorn would raise the signal again, before the app has closed its store.
        self.force_exit, self.should_exit = self.should_exit, True

    async def main_loop(self) -> None:
        """As uvicorn's, but in step with our tick, so that the two share one wake-up."""
        clock = asyncio.get_running_loop().time
        for counter in count():
            if await self.on_tick(counter):
                return
            await asyncio.sleep(next_tick(now := clock(), 0.1) - now)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await asyncio.gather(self._app.drain(), super().shutdown(sockets))

    def runner(self) -> asyncio.Runner:
        return asyncio.Runner(loop_factory=self.config.get_loop_factory())

    async def serve_app(self, listener: socket.socket, on_ready: Callable[[], object]) -> None:
        async with self._app.lifespan():
            self.config.load()
            on_ready()
            await self.serve([listener])


def listen_for(app: App, host: str | None, port: int) -> socket.socket:
    """A socket for `app`: on loopback, unless the app can tell its users apart."""
    if host and not is_loopback(host) and not app.identify:
        with closing(database_at(app.location)) as database:
            if not tokens.ever_made(database.open()):
                message = f"On {host}, anyone could read every conversation. {HOW_TO_IDENTIFY}"
                raise InksetError("forbidden", message)
    return listen(host or "127.0.0.1", port)


def listen(host: str, port: int) -> socket.socket:
    if sys.platform != "win32":
        _allow_many_sockets()
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        reason = str(error).partition(" (while")[0]
        message = f"Can't listen on {host}:{port}: {reason}. Choose another --host or --port."
        raise InksetError("cannot_listen", message) from error


def _allow_many_sockets() -> None:
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):  # macOS has a lower limit than the one it reports
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65_536)), hard))


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    name = "localhost" if host in ("127.0.0.1", "0.0.0.0") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}"


def serve(app: App, listener: socket.socket, on_ready: Callable[[], object]) -> None:
    server = _Server(app)
    gc.freeze()  # what was imported stays, so no collection need pause to walk it
    with listener, server.runner() as runner:
        runner.run(server.serve_app(listener, on_ready))


@contextmanager
def in_background(app: App, listener: socket.socket | None = None) -> Iterator[str]:
    """Serve, by default on a free loopback port, and give the URL."""
    server, listener = _Server(app), listener or listen("127.0.0.1", 0)
    url = url_of(listener)
    ready: Future[None] = Future()
    started: Future[asyncio.Task[None]] = Future()

    def run() -> None:
        with listener, server.runner() as runner:
            serving = server.serve_app(listener, lambda: ready.set_result(None))
            started.set_result(runner.get_loop().create_task(serving))
            try:
                runner.get_loop().run_until_complete(started.result())
            except BaseException as error:
                if ready.done():
                    raise
                ready.set_exception(error)

    thread = threading.Thread(target=run, name="inkset-backend", daemon=True)
    thread.start()
    try:
        ready.result()
        yield url
    finally:
        server.should_exit = True
        if not ready.done():
            with suppress(RuntimeError):  # it has just failed, and closed its loop
                started.result().get_loop().call_soon_threadsafe(started.result().cancel)
        thread.join()
