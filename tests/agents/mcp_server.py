"""A real MCP server for tests: on stdio, or with a port on streamable HTTP."""

import asyncio
import os
import sys
from pathlib import Path

from mcp import types
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError


class PagedServer(MCPServer):
    async def _handle_list_tools(self, context, params):
        tools = await self.list_tools()
        at = int(params.cursor) if params and params.cursor else 0
        more = str(at + 2) if tools[at + 2 :] else None
        return types.ListToolsResult(tools=tools[at : at + 2], next_cursor=more)


server = PagedServer("test", log_level="ERROR")


@server.tool()
def get_weather(city: str) -> str:
    """Get the current weather in a city."""
    if not city:
        raise ToolError("Name a city.")
    return f"It is 17 degrees in {city}."


@server.tool()
def pid() -> int:
    return os.getpid()


@server.tool(name="env.read")
def read_variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
def die() -> str:
    os._exit(1)


@server.tool()
async def hang(mark: Path, context: Context) -> str:
    await context.report_progress(1, 4, "Working")
    try:
        await asyncio.Event().wait()
    finally:
        os.mkdir(mark)


if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
