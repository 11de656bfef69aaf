"""A backend as child processes: several of them, or one that is replaced when a file changes."""

import logging
import multiprocessing
import os
import signal
import socket
import threading
from functools import partial
from pathlib import Path

import uvicorn
from uvicorn.supervisors import ChangeReload, Multiprocess

from inkset.agents.local import share_local_models
from inkset.cli.apps import build_app, start_logging
from inkset.cli.options import BackendOptions
from inkset.conversation.errors import InksetError
from inkset.server.app import App
from inkset.server.serving import SETTINGS


def supervise(
    options: BackendOptions, listener: socket.socket, workers: int, *, reload: bool
) -> None:
    if reload and workers > 1:
        raise InksetError("bad_request", "--reload runs one process, so it takes no --workers.")
    config = uvicorn.Config(
        partial(_worker_app, options), factory=True, workers=workers, **SETTINGS
    )
    with listener, share_local_models():
        if reload:
            source = (options.app or "").partition(".py")
            config.reload_dirs = [Path(source[0]).resolve().parent if source[1] else Path.cwd()]
            ChangeReload(config, uvicorn.Server(config).run, [listener]).run()
        else:
            Multiprocess(config, [listener]).run()


def _worker_app(options: BackendOptions) -> App:
    start_logging(logging.INFO)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    return build_app(options)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
