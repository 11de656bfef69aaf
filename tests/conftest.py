import os
from contextlib import AsyncExitStack, ExitStack

import pytest

from inkset import App, Limits
from inkset.server.serving import in_background
from tests.support.chats import chat_at


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test sees the developer's settings, keys or conversations."""
    for name in list(os.environ):
        if name.startswith(("INKSET_", "OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_")):
            monkeypatch.delenv(name)
    for name in ("XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))


@pytest.fixture
def store(tmp_path):
    return str(tmp_path / "store" / "conversations.db")


@pytest.fixture(scope="session")
def postgres():
    from tests.support.postgres import PostgresServer

    with PostgresServer() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def each_store(request, store):
    return (
        store if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()
    )


@pytest.fixture
def serve(store):
    """`serve(agent, **options)` runs an `App` on a real socket, on a thread, and gives its URL."""
    with ExitStack() as stack:
        yield lambda agent, **options: stack.enter_context(
            in_background(App(agent, **{"store": store, **options}))
        )


@pytest.fixture
async def open_chat(each_store):
    """`await open_chat(agent, **options)`: a conversation over HTTP, on each kind of store.

    A second call is a second backend on the same store.
    """
    async with AsyncExitStack() as stack:

        async def open_chat(agent, id=None, **options):
            app = App(agent, store=each_store, **{"limits": Limits(shutdown_seconds=0), **options})
            url = stack.enter_context(in_background(app))
            return await stack.enter_async_context(chat_at(url, id))

        yield open_chat
