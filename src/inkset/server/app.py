"""`App`: an agent as an ASGI application."""

import os
import signal
import traceback
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any

from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from inkset.agents.commands import with_commands
from inkset.conversation.addresses import PAGE_PORT
from inkset.conversation.agent import Agent
from inkset.conversation.errors import InksetError
from inkset.engine.background import repeating
from inkset.engine.engine import Engine
from inkset.engine.limits import Limits
from inkset.server.page import page_routes
from inkset.server.replies import refuse
from inkset.server.routes import routes
from inkset.server.running import Running
from inkset.server.users import Identify, Users
from inkset.store.store import Location
from inkset.web.page import Page

DEFAULT_STORE = Path(".inkset", "conversations.db")
_PLAIN_PAGE = Page()
_NOT_STARTED = (
    "This Inkset app was never started. A mounted app gets no lifespan from its host: "
    "pass it on, as in FastAPI(lifespan=app.lifespan)."
)


class App:
    """Nothing is opened until its lifespan starts.

    Args:
        store: A file or a `postgresql://` URL. Else `INKSET_STORE`, else in `.inkset/`.
        version: Conversations saved under another version can be read, but not continued.
        commands: Slash commands by name. Each runs before the agent, and gives it its result.
        identify: Names a request's user. Without it, tokens do, once the store has any.
        origins: The other origins whose pages may call this app, besides `INKSET_ORIGINS`.
        ai_sdk_resume: A reader that leaves `/ai-sdk` no longer stops its turn, and can resume it.
        page: The web page's title, greeting, starter prompts and views. None serves no page.
    """

    def __init__(
        self,
        agent: Agent,
        *,
        store: Location | None = None,
        version: str | None = None,
        commands: Mapping[str, Callable[..., Any]] | None = None,
        identify: Identify | None = None,
        origins: Collection[str] = (f"http://localhost:{PAGE_PORT}",),
        limits: Limits | None = None,
        ai_sdk_resume: bool = False,
        page: Page | None = _PLAIN_PAGE,
    ) -> None:
        if not callable(agent):
            raise TypeError(f"An agent is a function of a request, such as Assistant(): {agent!r}")
        self.agent = with_commands(agent, commands) if commands else agent
        self.store = store
        self.version = None if version is None else str(version)
        self.identify = identify
        self.limits = limits or Limits()
        self.router = Router(routes(ai_sdk_resume=ai_sdk_resume), redirect_slashes=False)
        if page:
            self.router.routes += page_routes(page, tokens=identify is None)
        named = os.environ.get("INKSET_ORIGINS", "").replace(",", " ").split()
        self._origins = frozenset([origins] if isinstance(origins, str) else origins).union(named)
        self._running: Running | None = None

    @property
    def location(self) -> Location:
        return self.store or os.environ.get("INKSET_STORE") or DEFAULT_STORE

    @asynccontextmanager
    async def lifespan(self, host: object = None) -> AsyncIterator[None]:
        """Opens the store and the agent. A host application passes itself, which is ignored."""
        if self._running:
            raise RuntimeError("This Inkset app has been started already.")
        async with Engine.open(self.agent, self.location, self.version, self.limits) as engine:
            users = Users(engine.store, self.identify)
            await users.refresh()
            async with repeating(users.refresh, 0.5), _drained_on_exit(engine):
                self._running = Running(engine, users, self.router, self._origins)
                try:
                    yield
                finally:
                    self._running = None

    async def drain(self) -> None:
        """End the turns and the streams, for a server that waits for its connections to close."""
        if self._running:
            await self._running.engine.drain()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._answer_lifespan(receive, send)
        elif self._running is None:
            await refuse(InksetError("not_started", _NOT_STARTED), scope, receive, send)
        else:
            await self._running(scope, receive, send)

    async def _answer_lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        phase = "startup"
        try:
            async with self.lifespan():
                await send({"type": "lifespan.startup.complete"})
                phase = "shutdown"
                await receive()
        except Exception as error:
            message = error.message if isinstance(error, InksetError) else traceback.format_exc()
            await send({"type": f"lifespan.{phase}.failed", "message": message})
        else:
            await send({"type": "lifespan.shutdown.complete"})


def _drained_on_exit(engine: Engine) -> AbstractAsyncContextManager[None]:
    """uvicorn ends a lifespan only after its connections close, which our streams never would."""
    server = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)

    async def drain_on_exit() -> None:
        if getattr(server, "should_exit", False):
            await engine.drain()

    return repeating(drain_on_exit, 0.1) if hasattr(server, "should_exit") else nullcontext()
