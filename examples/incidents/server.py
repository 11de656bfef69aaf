"""An MCP server, on stdio, with three made-up incidents."""

import re

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

INCIDENTS = {
    "INC-204": ("resolved", "low", "The nightly export finished two hours late."),
    "INC-318": ("under investigation", "high", "Card payments time out at checkout."),
    "INC-411": ("being monitored", "medium", "Search is slow while its index is rebuilt."),
}

server = MCPServer("incidents", log_level="CRITICAL")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def get_incident_status(incident_id: str) -> str:
    """Get the status of an incident."""
    id = incident_id.upper()
    if not re.fullmatch(r"INC-[0-9]{3}", id):
        raise ToolError("An incident id is INC- and three digits, such as INC-318.")
    if id not in INCIDENTS:
        return f"Incident {id} was not found."
    status, priority, summary = INCIDENTS[id]
    return f"Incident {id} is {status}. Its priority is {priority}. {summary}"


if __name__ == "__main__":
    server.run()
