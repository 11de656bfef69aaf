"""The `inkset` command. Each command is imported when it runs, so that all start fast."""

import gc
import os
import sys

import cyclopts

from inkset.conversation.errors import InksetError
from inkset.terminal.printable import printable

_COMMANDS = {
    "clients:chat": "Chat in the terminal.",
    "clients:ask": "Ask one question.",
    "desktop:desktop": "Chat in a window.",
    "servers:serve": "Run the backend and its page.",
    "pages:web": "Run the page alone, on a backend elsewhere.",
    "pages:gallery": "See every kind of part, in scripted scenarios.",
    "storage:token": "Add, list and revoke users' tokens.",
    "storage:store": "Copy or back up a store.",
}

commands = cyclopts.App(name="inkset", help="Streaming chat for Python agents.")
for order, (path, summary) in enumerate(_COMMANDS.items()):
    commands.command(f"inkset.cli.{path}", help=summary, sort_key=order)


def main() -> None:
    # Streams make many objects and few cycles, and Python's default would walk them often.
    # The young are still walked in small lots, since every stream waits meanwhile.
    gc.set_threshold(5_000, 100)
    try:
        commands()
    except InksetError as error:
        sys.exit(f"inkset: {printable(error.message)}")
    except BrokenPipeError:
        # Python would report it again, as it flushes on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
