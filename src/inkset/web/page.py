"""What an app says about its page, and what its views and listeners are given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from inspect import iscoroutinefunction
from typing import Any, NamedTuple, Protocol
from urllib.parse import quote, urlencode

from msgspec import UNSET, UnsetType

from inkset.conversation.events import PartStarted
from inkset.conversation.messages import Part
from inkset.conversation.turns import Turn
from inkset.display.pacer import Pacing


class Starter(NamedTuple):
    """A prompt that an empty conversation offers."""

    prompt: str
    description: str = ""


class Place(NamedTuple):
    """Where a part is being drawn."""

    page: "Page"
    conversation: str
    turn: Turn

    def file_url(self, part: Part) -> str:
        """The address of the bytes that the part was given as `data`."""
        file = quote(str(part.attributes["file"]), safe="")
        query = urlencode({"name": part.attributes.get("name", "file")})
        return f"api/conversations/{self.conversation}/files/{file}?{query}"


class Audience(Protocol):
    """What a listener may do about a custom event, in one browser tab."""

    def show(self, content: str) -> None:
        """Put text or `html(…)` in the page's header, in place of this listener's last."""

    def add(self, part: PartStarted) -> None:
        """Draw one more part under the answer. It is not stored: its event is."""

    def pace(self, pacing: Pacing | None) -> None:
        """Change this tab's pacing, if the answer is still arriving."""


View = Callable[[Part, Place], str]
"""Returns `html(…)`. A plain string is shown as text."""
Component = Callable[..., str]
"""The same, called with a component's properties as keyword arguments."""
Listener = Callable[[Any, Audience], object]
"""Called with a custom event's data: as it arrives, and whenever its turn is loaded."""


@dataclass(frozen=True, kw_only=True)
class Page:
    """
    Args:
        views: By kind of part. They add to the built-in views, or replace them.
        components: By name, beside the built-in `choices` and `form`.
        listeners: By the name of a custom event.
        css: A style sheet that is loaded after the page's own.
        pacing: None turns it off. By default, `Session.default_pacing`.
        event_log: Whether the event log starts open.
        preview_scripts: Whether the preview of an HTML artifact runs its scripts.
    """

    title: str = "Inkset"
    greeting: str = "What can I help with?"
    introduction: str = ""
    starters: Sequence[str | Starter] = ()
    views: Mapping[str, View] = field(default_factory=dict)
    components: Mapping[str, Component] = field(default_factory=dict)
    listeners: Mapping[str, Listener] = field(default_factory=dict)
    css: str = ""
    pacing: Pacing | UnsetType | None = UNSET
    event_log: bool = False
    preview_scripts: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.starters, str):
            raise TypeError(f"`starters` is a list of prompts, such as [{self.starters!r}].")
        for name, draw in [*self.views.items(), *self.components.items(), *self.listeners.items()]:
            if not callable(draw) or iscoroutinefunction(draw):
                raise TypeError(f"The page needs a plain function for {name!r}, not {draw!r}.")
