"""A view for each kind of part."""

from collections.abc import Callable

from inkset.conversation.messages import Part
from inkset.conversation.turns import Turn
from inkset.desktop.bindings import Bindings
from inkset.desktop.parts.calls import CallView
from inkset.desktop.parts.images import ImageView
from inkset.desktop.parts.notes import CitationView, NoticeView, PlanView, SummaryView
from inkset.desktop.parts.texts import CodeView, ReasoningView, TextPartView
from inkset.desktop.parts.view import PartView

__all__ = ["PartView", "part_view"]

_VIEWS: dict[str, Callable[[Bindings, Turn, Part], PartView]] = {
    "text": TextPartView,
    "reasoning": ReasoningView,
    "code": CodeView,
    "tool_call": CallView,
    "citation": CitationView,
    "plan": PlanView,
    "notice": NoticeView,
    "image": ImageView,
}


def part_view(bindings: Bindings, turn: Turn, part: Part) -> PartView:
    return _VIEWS.get(part.kind, SummaryView)(bindings, turn, part)
