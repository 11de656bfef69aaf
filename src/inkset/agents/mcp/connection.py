"""One connection to an MCP server: all that touches the official SDK."""

import asyncio
from contextlib import AsyncExitStack, suppress
from typing import Any

import anyio
import httpx2
import msgspec
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from inkset.agents.mcp.address import Address
from inkset.agents.mcp.stderr import logged_stderr
from inkset.agents.model import ToolSchema
from inkset.agents.tools.running import ToolError, progress_reporter
from inkset.conversation.addresses import needs_no_proxy
from inkset.conversation.errors import InksetError

_MAX_PAGES = 1000


class Connection:
    """The SDK's client must be entered and left in one task, so it has a task of its own."""

    def __init__(self, name: str, address: Address, start_timeout: float) -> None:
        self._name = name
        self._address = address
        self._client: Client | None = None
        self._failure = "it was closed"
        self._status = 0  # of the newest HTTP response
        self._settled = asyncio.Event()
        self._scope = anyio.CancelScope()  # the SDK stops its child cleanly only for anyio's cancel
        self._owner = asyncio.create_task(self._hold(start_timeout))

    async def close(self) -> None:
        self._scope.cancel()
        await asyncio.shield(self._owner)

    async def started(self) -> list[ToolSchema]:
        """The tools that the server listed as it started."""
        await self._settled.wait()
        if self._client is None:
            message = f"The MCP server {self._name!r} cannot be used: {self._failure}."
            raise InksetError("mcp_unreachable", message)
        return self._first_tools

    async def list_tools(self) -> list[ToolSchema] | None:
        """None if the server no longer answers."""
        await self._settled.wait()
        with suppress(MCPError, ValueError):
            return await _list_tools(self._client) if self._client else None
        return None

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        report = progress_reporter()  # the SDK calls back from another task

        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            report(message or "", progress / total if total else None)

        if self._client is None:
            raise ToolError(f"The MCP server {self._name!r} went away before the call.")
        try:
            result = await self._client.call_tool(name, arguments, progress_callback=on_progress)
        except ConnectionClosedError:
            message = f"The MCP server {self._name!r} went away during the call."
            raise ToolError(f"{message} It may or may not have taken effect.") from None
        except MCPError as error:
            raise ToolError(f"The MCP server {self._name!r} refused: {error}") from None
        text = "\n".join(map(_as_text, result.content))
        if not text and result.structured_content is not None:
            text = msgspec.json.encode(result.structured_content).decode()
        if result.is_error:
            cause = text.removeprefix(f"Error executing tool {name}: ")  # the Python SDK's preface
            raise ToolError(cause or f"{name} failed.")
        return text

    async def _hold(self, start_timeout: float) -> None:
        self._scope.deadline = anyio.current_time() + start_timeout
        try:
            with self._scope:
                async with AsyncExitStack() as stack:
                    transport = await self._transport(stack)
                    self._client = await stack.enter_async_context(Client(transport, cache=None))
                    self._first_tools = await _list_tools(self._client)
                    self._scope.deadline = float("inf")
                    self._settled.set()
                    await anyio.sleep_forever()
            if not self._settled.is_set():
                self._failure = f"it did not answer in {start_timeout:g} s"
        except Exception as error:
            self._failure = _refusal(self._status, error) if self._status >= 300 else _cause(error)
        finally:
            self._client = None
            self._settled.set()

    async def _transport(self, stack: AsyncExitStack) -> Any:
        to = self._address
        if to.url is None:
            assert to.command
            launch = StdioServerParameters(command=to.command, args=to.args, env=to.env, cwd=to.cwd)
            return stdio_client(launch, await stack.enter_async_context(logged_stderr(self._name)))
        http = httpx2.AsyncClient(
            headers=to.headers,
            timeout=httpx2.Timeout(30, read=None),  # a call has the tool's time-out
            trust_env=not needs_no_proxy(httpx2.URL(to.url).host),
            event_hooks={"response": [self._note_status]},
        )
        await stack.enter_async_context(http)
        return streamable_http_client(to.url, http_client=http, keep_open_on_network_error=True)

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK's errors do not say which status a server refused with."""
        if response.request.method == "POST":
            self._status = response.status_code


async def _list_tools(client: Client) -> list[ToolSchema]:
    tools: dict[str, ToolSchema] = {}
    cursor: str | None = None
    seen: set[str | None] = set()
    while client.server_capabilities.tools and cursor not in seen and len(seen) < _MAX_PAGES:
        seen.add(cursor)
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            parameters = {"properties": {}, **tool.input_schema}  # OpenAI insists on them
            tools[tool.name] = ToolSchema(tool.name, tool.description or "", parameters)
        cursor = page.next_cursor or None
    return list(tools.values())


def _as_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(name=name, uri=uri):
            return f"{name}: {uri}"
    return f"(The result also has {block.type} data, which cannot be shown.)"


def _refusal(status: int, error: Exception) -> str:
    if status in (401, 403):
        return f"it answered {status}. Check the key in its `headers`"
    if status in (404, 405):
        return f"it answered {status}. Check its `url`: most end in /mcp"
    return f"it answered {status}: {_cause(error)}"


def _cause(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return _cause(error.exceptions[0])
    if isinstance(error, ConnectionClosedError):
        return "nothing answers there" if error.__cause__ else "it closed the connection"
    return str(error).rstrip(".") or type(error).__name__
