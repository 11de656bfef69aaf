"""The commands that open a page."""

import asyncio
import logging
import os
import signal
import sys
import threading
import webbrowser
from dataclasses import replace
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import aiohttp
import uvicorn
from cyclopts import Parameter
from starlette.routing import Router

from inkset.cli.apps import personal_store, start_logging
from inkset.cli.connecting import connected
from inkset.cli.options import BackendOptions, ClientOptions, with_environment
from inkset.cli.servers import announce
from inkset.client.http import Client
from inkset.conversation.addresses import DEFAULT_PORT, PAGE_PORT, needs_no_proxy
from inkset.conversation.errors import InksetError
from inkset.server import serving
from inkset.web.page import Page
from inkset.web.site import Site


def web(*, client: ClientOptions | None = None, backend: BackendOptions | None = None) -> None:
    """Run the page alone, on localhost:5089 or at --host and --port.

    The browser calls the backend directly, so the backend's `origins` must name the page.
    """
    given = backend or BackendOptions()
    port = PAGE_PORT if given.port is None else given.port
    with serving.listen(given.host or "127.0.0.1", port) as listener:
        url = serving.url_of(listener)
        # For a backend of our own: it lets this page call it, and SIGTERM shuts it down in order.
        os.environ["INKSET_ORIGINS"] = f"{os.environ.get('INKSET_ORIGINS', '')} {url}"
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        with connected(client, replace(given, host=None, port=None)) as (http, conversation):
            asyncio.run(_check_origin(http, url))
            announce(f"{url}/c/{conversation}" if conversation else url)
            files = Router(Site(Page(), backend=http.url).routes)
            config = uvicorn.Config(files, lifespan="off", **serving.settings())
            uvicorn.Server(config).run([listener])


def gallery(
    *,
    port: int | None = None,
    store: str | None = None,
    browser: Annotated[bool, Parameter(show_default=False)] = True,
) -> None:
    """See every kind of part, in scripted scenarios. It needs no model.

    Args:
        port: The port to listen on: 5088 by default.
        store: A SQLite file, or a postgresql:// URL. By default, a file of the gallery's own.
        browser: Open the page in a browser, when run from a terminal on a desktop.
    """
    from inkset.gallery import PAGE, scripted
    from inkset.server.app import App

    options = with_environment(BackendOptions(port=port, store=store))
    own_store = Path(personal_store()).with_name("gallery.db")
    app = App(scripted, store=options.store or own_store, page=PAGE)
    start_logging(logging.INFO)
    listener = serving.listen_for(app, None, DEFAULT_PORT if options.port is None else options.port)
    url = serving.url_of(listener)

    def on_ready() -> None:
        announce(url)
        if browser and _on_a_desktop():
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    serving.serve(app, listener, on_ready)


async def _check_origin(backend: Client, origin: str) -> None:
    """A browser would not say why it was refused, so find out before one asks."""
    async with backend:
        await backend.health()
    by_proxy = not needs_no_proxy(urlsplit(backend.url).hostname or "")
    async with (
        aiohttp.ClientSession(headers={"Origin": origin}, trust_env=by_proxy) as http,
        http.get(f"{backend.url}/api/health") as reply,
    ):
        if reply.status == 403:
            message = f"{backend.url} does not let a page at {origin} call it."
            raise InksetError("forbidden", f"{message} Start it with INKSET_ORIGINS={origin}")


def _on_a_desktop() -> bool:
    # Without a display, `webbrowser` would start a text browser in this terminal.
    has_display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    return sys.stderr.isatty() and bool(has_display)
