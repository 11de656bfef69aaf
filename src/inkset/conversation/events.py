"""Everything that can happen in a conversation, and its spelling as JSON.

An agent's events carry no turn id: they belong to the turn that started last.
"""

import re
from typing import Any, Literal, Union

import msgspec

from inkset.conversation.errors import Error
from inkset.conversation.messages import Message
from inkset.conversation.turns import Ending


def _snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


class Event(msgspec.Struct, frozen=True, omit_defaults=True, tag=_snake_case):
    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


class EngineEvent(Event, frozen=True):
    """Written by the engine alone."""


class TurnAccepted(EngineEvent, frozen=True):
    turn: str
    prompt: Message
    parent: str | None = None
    position: int = 0
    time: float = 0.0


class TurnStarted(EngineEvent, frozen=True):
    """The agent is called: for the first time, or again after approvals."""

    turn: str
    parent: str | None = None


class TurnPaused(EngineEvent, frozen=True):
    turn: str


class ApprovalDecided(EngineEvent, frozen=True):
    turn: str
    call_id: str
    approved: bool


class TurnEnded(EngineEvent, frozen=True):
    turn: str
    state: Ending
    error: Error | None = None


class Renamed(EngineEvent, frozen=True):
    title: str


class Delta(Event, frozen=True):
    """More text for a part: by default the newest open one of its kind, made if there is none."""

    text: str
    part_id: str | None = None


class TextDelta(Delta, frozen=True):
    pass


class ReasoningDelta(Delta, frozen=True):
    pass


class DataDelta(Delta, frozen=True):
    """A piece of JSON."""


class ToolArgumentsDelta(Delta, frozen=True):
    """A piece of a tool call's arguments. The call's id is its `part_id`."""


class PartStarted(Event, frozen=True):
    """Opens a part, or with `streaming=False` adds a whole one.

    The engine moves `data` into the store, and leaves `file` and `size` in the attributes.
    """

    kind: str
    part_id: str | None = None
    attributes: dict[str, Any] = {}
    text: str = ""
    streaming: bool = True
    data: bytes | None = None


class PartCompleted(Event, frozen=True):
    """Closes a part, by default the newest open one, and adds to its attributes."""

    part_id: str | None = None
    attributes: dict[str, Any] = {}


class Metadata(Event, frozen=True):
    values: dict[str, Any]


class Usage(Event, frozen=True):
    """Replaces the earlier usage of the same model request. Requests add up."""

    input: int = 0
    output: int = 0
    request: str = ""


class Finish(Event, frozen=True):
    """The model's reason for ending: `stop`, `length`, `content_filter`, …"""

    reason: str


class Status(Event, frozen=True):
    """A line about what the agent is doing. Text clears it."""

    text: str


class Citation(Event, frozen=True):
    title: str
    url: str = ""
    quote: str = ""


class FollowUps(Event, frozen=True):
    prompts: list[str]


class Notice(Event, frozen=True):
    """An error that does not end the turn."""

    message: str
    code: str = "notice"


class Plan(Event, frozen=True):
    """The titles of the steps to come. A later plan replaces the steps that have not started."""

    steps: list[str]


class StepStarted(Event, frozen=True):
    title: str


class StepEnded(Event, frozen=True):
    title: str
    state: Literal["done", "failed", "skipped"] = "done"


class ToolCallStarted(Event, frozen=True):
    """Opens a `tool_call` part. The call's id is the part's, so it is unique in its turn."""

    call_id: str
    name: str
    attributes: dict[str, Any] = {}


class ToolCallReady(Event, frozen=True):
    """The arguments are whole, and the call runs unless an approval is asked for."""

    call_id: str
    attributes: dict[str, Any] = {}


class ApprovalRequested(Event, frozen=True):
    """When the agent returns, its turn waits for the decision, and then it is called again."""

    call_id: str
    question: str = ""


class ToolProgress(Event, frozen=True):
    call_id: str
    text: str = ""
    fraction: float | None = None


class ToolResult(Event, frozen=True):
    call_id: str
    text: str
    failed: bool = False


class Custom(Event, frozen=True):
    """An application's own event, which listeners hear. Its name has a namespace: `acme:quota`."""

    name: str
    data: Any = None

    def __post_init__(self) -> None:
        if not all(self.name.partition(":")):
            raise ValueError(f"A custom event's name is like 'acme:quota', not {self.name!r}.")


EVENT_TYPES = tuple(
    kind
    for base in (EngineEvent, Delta, Event)
    for kind in base.__subclasses__()
    if kind not in (EngineEvent, Delta)
)
_TAGS = {kind.__struct_config__.tag for kind in EVENT_TYPES}
_decoder: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Union[EVENT_TYPES])  # noqa: UP007


class _Tagged(msgspec.Struct):
    type: str


encode_event = msgspec.json.Encoder().encode


def decode_event(data: bytes) -> Event | None:
    """An event, or None when its type is of a later release. Unknown fields are skipped."""
    try:
        return _decoder.decode(data)
    except msgspec.ValidationError:
        if msgspec.json.decode(data, type=_Tagged).type in _TAGS:
            raise
        return None
