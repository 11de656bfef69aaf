"""Flows draw a part's text as it grows, at a cost that depends on the new text alone."""

from collections.abc import Callable

from inkset.conversation.messages import Part
from inkset.web.flows.code import CodeFlow
from inkset.web.flows.flow import Flow
from inkset.web.flows.json_tree import JsonFlow
from inkset.web.flows.prose import MarkdownFlow

FLOWS: dict[str, Callable[[Part], Flow]] = {
    "markdown": lambda _: MarkdownFlow(),
    "code": CodeFlow,
    "json": lambda _: JsonFlow(),
}
"""By the value of `data-flow`."""
