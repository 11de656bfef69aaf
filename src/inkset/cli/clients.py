"""The commands that talk to a backend."""

import asyncio
import sys

from inkset.cli.connecting import connected
from inkset.cli.options import BackendOptions, ClientOptions


def ask(
    text: str,
    /,
    *,
    client: ClientOptions | None = None,
    backend: BackendOptions | None = None,
) -> None:
    """Ask one question."""
    with connected(client, backend, quiet=True) as (http, conversation):

        async def run() -> str:
            async with http:
                await http.health()
                return (await http.ask(text, conversation)).answer.text

        sys.stdout.write(asyncio.run(run()))
