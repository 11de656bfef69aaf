"""What a model can call, and how calls are run."""

from inkset.agents.tools.functions import Tool, tool
from inkset.agents.tools.running import ToolError, report_progress

__all__ = ["Tool", "ToolError", "report_progress", "tool"]
