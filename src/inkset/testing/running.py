"""Runs an agent on the real engine, with a throwaway store and no server."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from inkset.client.session import Session
from inkset.conversation.agent import Agent
from inkset.conversation.backend import Backend, Prompt
from inkset.conversation.turns import Turn
from inkset.engine.account import Account
from inkset.engine.engine import Engine
from inkset.server.app import App
from inkset.store.store import Location


@asynccontextmanager
async def connect(
    agent: Agent | App, *, user: str = "", store: Location | None = None
) -> AsyncIterator[Backend]:
    """A backend in this process, for a `Session` or for calls of its own.

    An `App` brings its commands, version and limits, but never its store.
    """
    app = agent if isinstance(agent, App) else App(agent)
    with TemporaryDirectory() as folder:
        location = store or Path(folder, "conversations.db")
        async with Engine.open(app.agent, location, app.version, app.limits) as engine:
            yield Account(engine, user)


async def run(
    agent: Agent | App, *prompts: str | Prompt, approve: bool = False, user: str = ""
) -> Turn:
    """Send the prompts in one conversation, and return the last turn once it has ended.

    Every approval that the agent asks for is decided by `approve`.
    """
    if not prompts:
        raise TypeError("run() needs a prompt.")
    async with connect(agent, user=user) as backend, Session(backend, pacing=None) as session:
        for prompt in prompts:
            turn = await _finished(session, (await session.send(prompt)).id, approve)
    return turn


async def _finished(session: Session, id: str, approve: bool) -> Turn:
    while not (turn := await session.settled(id)).ended:
        await session.decide(id, turn.answer.undecided[0].id, approve)
    return turn
