"""The commands that listen."""

import logging
import sys
from dataclasses import replace
from typing import Annotated

from cyclopts import Parameter

from inkset.cli.apps import build_app, start_logging
from inkset.cli.options import BackendOptions, with_environment
from inkset.conversation.addresses import DEFAULT_PORT
from inkset.conversation.errors import InksetError


def serve(
    file: Annotated[str | None, Parameter(name="APP")] = None,
    /,
    *,
    reload: Annotated[bool, Parameter(negative=())] = False,
    backend: BackendOptions | None = None,
) -> None:
    """Run the backend and its page.

    Args:
        file: Your own app: FILE.py or MODULE:NAME.
        reload: Start again whenever a Python file changes.
    """
    from inkset.server import serving

    given = backend or BackendOptions()
    given = replace(given, app=file or given.app)
    options = with_environment(given)
    workers = 1 if options.workers is None else options.workers
    if workers < 1:
        raise InksetError("bad_request", f"--workers is 1 or more, not {workers}.")
    if reload and workers > 1:
        raise InksetError("bad_request", "--reload runs one process, so it takes no --workers.")
    app = build_app(given)
    start_logging(logging.INFO)
    listener = serving.listen_for(
        app, options.host, DEFAULT_PORT if options.port is None else options.port
    )
    url = serving.url_of(listener)
    if reload or workers > 1:
        from inkset.cli.workers import supervise

        announce(url)
        supervise(given, app.limits, listener, workers, reload=reload)
    else:
        serving.serve(app, listener, lambda: announce(url))


def announce(url: str) -> None:
    print(f"Inkset is at {url}", file=sys.stderr, flush=True)
