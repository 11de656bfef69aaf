"""MCP servers and their tools. The SDK is loaded when the first server starts."""

from inkset.agents.mcp.server import McpServer

__all__ = ["McpServer"]
