"""A backend as child processes: several of them, or one that is replaced when a file changes."""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import uvicorn
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess
from uvicorn.supervisors.basereload import BaseReload

from inkset.agents.local import share_local_models
from inkset.cli.apps import build_app, start_logging
from inkset.cli.options import BackendOptions, with_environment
from inkset.engine.limits import Limits
from inkset.server.app import App
from inkset.server.serving import settings


def supervise(
    options: BackendOptions, limits: Limits, listener: socket.socket, workers: int, *, reload: bool
) -> None:
    factory = partial(_worker_app, options, gc.get_threshold())
    config = uvicorn.Config(factory, factory=True, workers=workers, **settings(limits))
    with listener, share_local_models():
        if reload:
            _Reloader(config, listener, _watched_folder(options)).run()
        else:
            supervisor = Multiprocess(config, [listener])
            supervisor.run()
            if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
                sys.exit(1)


class _Reloader(BaseReload):
    """uvicorn's own would read a whole virtual environment four times a second."""

    def __init__(self, config: uvicorn.Config, listener: socket.socket, folder: Path) -> None:
        super().__init__(config, uvicorn.Server(config).run, [listener])
        self.reloader_name = "Inkset"
        self._folder = folder
        self._seen = set(_versions_in(folder))

    def should_restart(self) -> list[Path]:
        self.pause()
        seen, self._seen = self._seen, set(_versions_in(self._folder))
        return sorted({file for file, _ in seen ^ self._seen})


def _watched_folder(options: BackendOptions) -> Path:
    target = with_environment(options).app or ""
    files = [name for name in (target, target.rpartition(":")[0]) if name.endswith(".py")]
    return Path(files[0]).resolve().parent if files else Path.cwd()


def _versions_in(root: Path) -> Iterator[tuple[Path, int]]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if _is_source(Path(folder, name))]
        for name in names:
            if name.endswith(".py") and not name.startswith("."):
                with suppress(OSError):  # an editor may be replacing it
                    yield Path(folder, name), os.stat(Path(folder, name)).st_mtime_ns


def _is_source(folder: Path) -> bool:
    is_installed = folder.name == "node_modules" or os.path.exists(folder / "pyvenv.cfg")
    return not (folder.name.startswith(".") or is_installed)


def _worker_app(options: BackendOptions, gc_threshold: tuple[int, ...]) -> App:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    app = build_app(options)
    start_logging(logging.INFO)  # after the app's own file, whose settings win
    # As in a backend of one process: a spawned child starts from Python's defaults.
    gc.set_threshold(*gc_threshold)
    gc.freeze()
    return app


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
