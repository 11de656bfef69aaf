"""The `inkset` command. Each command imports what it needs when it runs, so that all start fast."""

import os
import sys

import cyclopts

from inkset.cli import clients, servers, storage
from inkset.conversation.errors import InksetError

commands = cyclopts.App(name="inkset", help="Streaming chat for Python agents.")
for command in (servers.serve, clients.ask):
    commands.command(command)
commands.command(storage.token)
commands.command(storage.store)


def main() -> None:
    try:
        commands()
    except InksetError as error:
        sys.exit(f"inkset: {error.message}")
    except BrokenPipeError:
        # Python would report it again, as it flushes on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
