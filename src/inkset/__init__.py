"""Streaming chat for Python agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from inkset.conversation.agent import Agent, Capacity, Request
from inkset.conversation.backend import Attachment, Prompt
from inkset.conversation.errors import InksetError
from inkset.conversation.events import (
    ApprovalDecided,
    ApprovalRequested,
    Citation,
    Custom,
    DataDelta,
    Event,
    Finish,
    FollowUps,
    Metadata,
    Notice,
    PartCompleted,
    PartStarted,
    Plan,
    ReasoningDelta,
    Renamed,
    Status,
    StepEnded,
    StepStarted,
    TextDelta,
    ToolArgumentsDelta,
    ToolCallReady,
    ToolCallStarted,
    ToolProgress,
    ToolResult,
    TurnAccepted,
    TurnEnded,
    TurnPaused,
    TurnStarted,
    Usage,
)
from inkset.conversation.messages import Message, Part
from inkset.conversation.parts import component_part, custom_part, file_part
from inkset.conversation.reducer import Change, Reducer
from inkset.conversation.turns import Conversation, Turn, new_id

if TYPE_CHECKING:
    from inkset.agents.assistant import Assistant
    from inkset.client.http import Client
    from inkset.client.session import Session
    from inkset.display.markdown import MarkdownStream
    from inkset.display.pacer import Pacing
    from inkset.display.timing import paced
    from inkset.engine.limits import Limits
    from inkset.server.app import App
    from inkset.web import Page, Starter, html

__all__ = [
    "Agent",
    "App",
    "ApprovalDecided",
    "ApprovalRequested",
    "Assistant",
    "Attachment",
    "Capacity",
    "Change",
    "Citation",
    "Client",
    "Conversation",
    "Custom",
    "DataDelta",
    "Event",
    "Finish",
    "FollowUps",
    "InksetError",
    "Limits",
    "MarkdownStream",
    "Message",
    "Metadata",
    "Notice",
    "Pacing",
    "Page",
    "Part",
    "PartCompleted",
    "PartStarted",
    "Plan",
    "Prompt",
    "ReasoningDelta",
    "Reducer",
    "Renamed",
    "Request",
    "Session",
    "Starter",
    "Status",
    "StepEnded",
    "StepStarted",
    "TextDelta",
    "ToolArgumentsDelta",
    "ToolCallReady",
    "ToolCallStarted",
    "ToolProgress",
    "ToolResult",
    "Turn",
    "TurnAccepted",
    "TurnEnded",
    "TurnPaused",
    "TurnStarted",
    "Usage",
    "component_part",
    "custom_part",
    "file_part",
    "html",
    "new_id",
    "paced",
]

# Loaded on first use, so that a client does not pay for the server's imports.
_LAZY = {
    "App": "server.app",
    "Assistant": "agents.assistant",
    "Client": "client.http",
    "Limits": "engine.limits",
    "MarkdownStream": "display.markdown",
    "Pacing": "display.pacer",
    "Page": "web",
    "Session": "client.session",
    "Starter": "web",
    "html": "web",
    "paced": "display.timing",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'inkset' has no attribute {name!r}")
    return getattr(import_module(f"inkset.{_LAZY[name]}"), name)
