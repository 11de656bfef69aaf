"""How to reach an MCP server: a command to launch, or a URL."""

from dataclasses import dataclass


@dataclass(frozen=True, repr=False)  # its environment and headers hold keys
class Address:
    command: str | None
    args: list[str]
    env: dict[str, str]
    cwd: str | None
    url: str | None
    headers: dict[str, str]
