"""Runs each command in the form that suits its streams, and imports only that form."""

import asyncio
import io
import signal
import sys
from collections.abc import Coroutine
from typing import Any, TextIO, TypeVar

from msgspec import UNSET
from msgspec.structs import replace

from inkset.client.http import Client
from inkset.conversation.backend import Prompt
from inkset.conversation.errors import InksetError
from inkset.conversation.turns import Turn, new_id
from inkset.terminal.ask import EventReader, TextReader, ask, remarks
from inkset.terminal.printable import one_line

T = TypeVar("T")


def run_chat(
    client: Client, conversation: str | None, out: TextIO, *, latest: bool, own_backend: bool
) -> bool:
    """False if a line that was piped in failed."""
    from inkset.client.view_model import ChatViewModel
    from inkset.terminal.chat import Chat
    from inkset.terminal.piped import PipedChat
    from inkset.terminal.screen import Screen

    async def run() -> bool:
        async with client:
            id = await _chosen(client, conversation, latest)
            screen = Screen(out, live=_has_keyboard())
            pacing = UNSET if screen.live else None
            async with ChatViewModel(client, id, pacing=pacing, attended=_has_keyboard()) as model:
                if model.session.link == "refused" and model.session.problem:
                    raise model.session.problem
                if not screen.live:
                    return await PipedChat(model, client.url, screen, client.patience).run()
                await Chat(model, client.url, screen).run(stop_on_leaving=own_backend)
                return True

    _tolerate_any_text(out)
    return _run(run())


def run_ask(
    client: Client,
    conversation: str | None,
    prompt: Prompt,
    out: TextIO,
    *,
    latest: bool,
    events: bool,
) -> None:
    """Raises unless the turn is confirmed as completed."""

    async def run() -> Turn:
        async with client:
            id = await _chosen(client, conversation, latest)
            if events:
                return await ask(client, id, prompt, EventReader(out.buffer))
            if out.isatty():
                from inkset.terminal.drawn import DrawnAnswer

                attended = replace(prompt, attended=_has_keyboard())
                turn = await DrawnAnswer(client, id, out).ask(attended)
                if turn.failure:
                    sys.exit(1)  # the drawing ends with the reason
                return turn
            turn = await ask(client, id, prompt, TextReader(out.buffer))
            for remark in remarks(turn.answer):
                print(f"inkset: {one_line(remark)}", file=sys.stderr)
            return turn

    _tolerate_any_text(out)
    if failure := _run(run()).failure:
        raise InksetError(failure.code, failure.message)


def _run(main: Coroutine[Any, Any, T]) -> T:
    """Being terminated, by `timeout` for one, ends it as tidily as Ctrl+C does."""
    with asyncio.Runner() as runner:
        loop = runner.get_loop()

        async def terminable() -> T:
            if sys.platform != "win32" and (task := asyncio.current_task()):
                loop.add_signal_handler(signal.SIGTERM, task.cancel)
            return await main

        try:
            return runner.run(terminable())
        except asyncio.CancelledError:
            sys.exit(128 + signal.SIGTERM)


async def _chosen(client: Client, conversation: str | None, latest: bool) -> str:
    await client.health()  # which fails at once, where a command would be repeated for a while
    if latest and (listed := (await client.conversations()).conversations):
        return listed[0].id
    return conversation or new_id()


def _has_keyboard() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def _tolerate_any_text(stream: TextIO) -> None:
    """A character that the locale lacks is a question mark, and not a crash."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")
