"""An MCP server that is kept running, and started again if it dies."""

import asyncio
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import AsyncExitStack
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from inkset.agents.mcp.address import Address
from inkset.agents.model import ToolSchema
from inkset.agents.reentrant import Reentrant
from inkset.conversation.errors import InksetError, missing_extra

if TYPE_CHECKING:
    from inkset.agents.mcp.connection import Connection

Path = str | os.PathLike[str]


class McpServer(Reentrant):
    """A `command` that speaks MCP on stdio, or the `url` of a streamable HTTP server.

    A model's calls need an approval, but for the tools in `allow`, or all if it is True.
    """

    def __init__(
        self,
        command: Path | None = None,
        args: Sequence[Path] = (),
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        url: str | None = None,
        headers: Mapping[str, str] | None = None,
        name: str | None = None,
        allow: bool | Collection[str] = False,
        start_timeout: float = 60.0,
    ) -> None:
        super().__init__()
        self.name = name or urlsplit(url or "").hostname or os.path.basename(command or "")
        if bool(command) == bool(url) or (url and not url.startswith(("http://", "https://"))):
            message = f"The MCP server {self.name!r} needs either a command or an http(s) url."
            raise InksetError("bad_config", message)
        self._address = Address(
            os.fspath(command) if command else None,
            [os.fspath(arg) for arg in args],
            dict(env or {}),
            os.fspath(cwd) if cwd else None,
            url or None,
            dict(headers or {}),
        )
        self.tools: list[ToolSchema] = []  # as it last listed them
        self._allowed = [allow] if isinstance(allow, str) else allow
        self._start_timeout = start_timeout
        self._connection: Connection | None = None

    def allows(self, tool: str) -> bool:
        return self._allowed if isinstance(self._allowed, bool) else tool in self._allowed

    async def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> str:
        """A tool's result as text, with no approval. Its failure raises `ToolError`."""
        async with self:
            return await (await self._live()).call(name, dict(arguments or {}))

    def command(self, tool: str, argument: str) -> "McpCommand":
        """A slash command that passes the rest of its line to a tool, as that argument."""
        return McpCommand(self, tool, argument)

    async def _open(self, stack: AsyncExitStack) -> None:
        if find_spec("mcp") is None:
            raise missing_extra("An MCP server", "mcp")
        await asyncio.to_thread(import_module, "inkset.agents.mcp.connection")  # takes a second
        self._checking = asyncio.Lock()
        stack.push_async_callback(self._disconnect)
        await self._live()

    async def _live(self) -> "Connection":
        """A call is never repeated, so a listing goes first and finds a server that has died."""
        from inkset.agents.mcp.connection import Connection

        async with self._checking:
            if not self._connection or (tools := await self._connection.list_tools()) is None:
                await self._disconnect()
                self._connection = Connection(self.name, self._address, self._start_timeout)
                tools = await self._connection.started()
            self.tools = tools
            return self._connection

    async def _disconnect(self) -> None:
        if self._connection:
            await self._connection.close()
            self._connection = None


class McpCommand(Reentrant):
    """Keeps its server running for as long as its app runs."""

    def __init__(self, server: McpServer, tool: str, argument: str) -> None:
        super().__init__()
        self._server = server
        self._tool = tool
        self._argument = argument

    async def __call__(self, text: str) -> str:
        return await self._server.call(self._tool, {self._argument: text})

    async def _open(self, stack: AsyncExitStack) -> None:
        await stack.enter_async_context(self._server)
