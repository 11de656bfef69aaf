"""Reads the `mcpServers` format that MCP hosts share."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec

from inkset.agents.mcp.server import McpServer
from inkset.conversation.errors import InksetError

McpConfig = str | os.PathLike[str] | Mapping[str, Any] | McpServer | Iterable[McpServer]

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


class _Entry(msgspec.Struct, rename="camel"):
    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    command: str | None = None
    args: list[str] = []
    env: dict[str, str | int | float] = {}
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = {}
    disabled: bool = False
    allow: bool | list[str] = False
    auto_approve: list[str] = []  # other hosts' names for `allow`
    always_allow: list[str] = []


def servers_in(config: McpConfig | None) -> list[McpServer]:
    if isinstance(config, McpServer):
        return [config]
    if not isinstance(config, str | os.PathLike | Mapping):
        return list(config or ())
    source = "The MCP configuration" if isinstance(config, Mapping) else os.fspath(config)
    try:
        if isinstance(config, Mapping):
            document = config
        else:
            document = msgspec.json.decode(Path(config).expanduser().read_text("utf-8-sig"))
        match document:
            case {"mcpServers": Mapping() as entries}:
                servers = (_server(name, entry) for name, entry in entries.items())
                return [server for server in servers if server]
        raise ValueError('it has no "mcpServers" object')
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InksetError("bad_config", f"{source} cannot be used: {cause}.") from None


def _server(name: str, fields: Any) -> McpServer | None:
    try:
        entry = msgspec.convert(fields, _Entry)
    except msgspec.ValidationError as error:
        raise ValueError(f"in {name!r}: {error}") from None
    if entry.disabled:
        return None
    if entry.type == "sse":
        raise ValueError(f"{name!r} uses the retired SSE transport; give its streamable HTTP url")
    return McpServer(
        entry.command and _expanded(entry.command),
        [_expanded(arg) for arg in entry.args],
        env={key: _expanded(str(value)) for key, value in entry.env.items()},
        cwd=entry.cwd and _expanded(entry.cwd),
        url=entry.url and _expanded(entry.url),
        headers={key: _expanded(value) for key, value in entry.headers.items()},
        name=name,
        allow=entry.allow or [*entry.auto_approve, *entry.always_allow],
    )


def _expanded(text: str) -> str:
    def value(match: re.Match[str]) -> str:
        found: str | None = os.environ.get(match[1], match[2])
        if found is None:
            raise ValueError(f"the variable {match[1]} is not set")
        return found

    return _VARIABLE.sub(value, text)
