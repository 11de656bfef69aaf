"""The tools of MCP servers as a model is offered them, under names that do not clash."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from inkset.agents.mcp.server import McpServer
from inkset.agents.model import ToolSchema
from inkset.agents.tools.functions import MAX_NAME, NOT_IN_A_NAME


class McpTool:
    timeout: float | None = None

    def __init__(self, server: McpServer, listed: ToolSchema, name: str) -> None:
        self.schema = replace(listed, name=name)
        self._server = server
        self._name = listed.name

    def validate(self, text: str) -> dict[str, Any]:
        return msgspec.json.decode(text, type=dict[str, Any])  # the server checks the rest

    def question(self, arguments: dict[str, Any]) -> str | None:
        allowed = self._server.allows(self._name)
        return None if allowed else f"Run {self._name} on {self._server.name}?"

    async def run(self, arguments: dict[str, Any]) -> str:
        return await self._server.call(self._name, arguments)


def tools_of(servers: Sequence[McpServer], taken: Sequence[str]) -> Iterator[McpTool]:
    """A tool keeps its name unless another has it too. Then its server's name goes first."""
    listed = [(server, tool) for server in servers for tool in server.tools]
    claims = Counter([*taken, *(_legal(tool.name) for _, tool in listed)])
    used = set(claims)
    for server, tool in listed:
        name = _legal(tool.name)
        if claims[name] > 1:
            name = stem = _legal(f"{server.name}_{tool.name}")
            number = 1
            while name in used:
                number += 1
                name = f"{stem[: MAX_NAME - 4]}_{number}"
            used.add(name)
        yield McpTool(server, tool, name)


def _legal(name: str) -> str:
    return NOT_IN_A_NAME.sub("_", name)[-MAX_NAME:] or "_"
