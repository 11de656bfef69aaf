"""The terminal's commands, which talk to a backend."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

from cyclopts import Parameter

from inkset.cli.connecting import OwnClient, connected
from inkset.cli.options import BackendOptions, ClientOptions
from inkset.conversation.errors import InksetError

Continue = Annotated[bool, Parameter(name=("--continue", "-c"), negative=())]


def chat(
    *,
    latest: Continue = False,
    client: ClientOptions | None = None,
    backend: BackendOptions | None = None,
) -> None:
    """Chat in this terminal.

    Args:
        latest: Resume the last conversation.
    """
    from inkset.terminal.running import run_chat

    _check_choice(latest, client)
    out = sys.stdout
    with redirect_stdout(sys.stderr), connected(client, backend) as (http, conversation):
        own = isinstance(http, OwnClient)
        faultless = run_chat(http, conversation, out, latest=latest, own_backend=own)
    if not faultless:
        sys.exit(1)


def ask(
    *text: str,
    attach: Annotated[tuple[str, ...], Parameter(name=("--attach", "-a"), negative=())] = (),
    json: Annotated[bool, Parameter(negative=())] = False,
    latest: Continue = False,
    client: ClientOptions | None = None,
    backend: BackendOptions | None = None,
) -> None:
    """Ask one question. A pipe gets the exact answer, and exit code 0 means that it was saved.

    Args:
        text: The prompt. What is piped in is added to it.
        attach: An image or a text file to send with it. Repeat it for more.
        json: Print the turn's events, one JSON object a line.
        latest: Ask in the last conversation.
    """
    from inkset.terminal.question import read_question
    from inkset.terminal.running import run_ask

    _check_choice(latest, client)
    prompt, out = read_question(" ".join(text), attach), sys.stdout
    # What an app in this process prints is no part of the answer.
    with redirect_stdout(sys.stderr), connected(client, backend, quiet=True) as (http, id):
        run_ask(http, id, prompt, out, latest=latest, events=json)


def _check_choice(latest: bool, client: ClientOptions | None) -> None:
    if latest and client and client.conversation:
        raise InksetError("bad_request", "Give --continue or --conversation, not both.")
