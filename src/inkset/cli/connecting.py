"""Which backend a client uses: the one it was given, one that is running, or one of its own."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from inkset.cli.apps import build_app, start_logging
from inkset.cli.options import BackendOptions, ClientOptions, with_environment
from inkset.client.http import Client
from inkset.client.links import read_link
from inkset.conversation.addresses import DEFAULT_PORT, DEFAULT_URL
from inkset.conversation.errors import InksetError
from inkset.conversation.turns import checked_id


class OwnClient(Client):
    """Of a backend that ends with this process, and so can't finish an answer that we leave."""


@contextmanager
def connected(
    client: ClientOptions | None, backend: BackendOptions | None, *, quiet: bool = False
) -> Iterator[tuple[Client, str | None]]:
    """A client that has not been entered yet, and the conversation that was asked for."""
    client, backend = client or ClientOptions(), backend or BackendOptions()
    wants_own = backend != BackendOptions()
    if client.url and wants_own:
        message = "--url names a backend that is running, so it takes no backend options."
        raise InksetError("bad_request", message)
    options, token = with_environment(client), os.environ.get("INKSET_TOKEN")
    url, linked = read_link(options.url or "")
    conversation = checked_id(given) if (given := options.conversation or linked) else None
    if not wants_own and (url or _is_listening(DEFAULT_PORT)):
        yield Client(url or DEFAULT_URL, token=token), conversation
        return

    from inkset.server.serving import in_background, listen_for

    app = build_app(backend)
    start_logging(logging.ERROR if quiet else logging.INFO)
    with in_background(app, listen_for(app, backend.host, backend.port or 0)) as url:
        logging.getLogger("inkset").setLevel(logging.ERROR)  # the client shows a turn's failure
        yield OwnClient(url, token=token), conversation


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
