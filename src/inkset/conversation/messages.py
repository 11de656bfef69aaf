"""A message and its parts, as the reducer builds them."""

import re
from typing import Any, Literal

from msgspec import Struct, field

CallState = Literal[
    "preparing",  # its arguments are arriving
    "waiting",  # for an approval
    "running",
    "done",
    "failed",
    "declined",
    "skipped",  # the turn ended before it ran
    "unknown",  # the turn ended while it ran
]
StepState = Literal["pending", "running", "done", "failed", "skipped"]


class ToolCall(Struct, omit_defaults=True):
    """The course of a `tool_call` part, whose text is the arguments as JSON."""

    name: str
    state: CallState
    progress: str = ""
    fraction: float | None = None
    result: str | None = None
    question: str | None = None  # set once an approval was asked for
    approved: bool | None = None


class Step(Struct):
    title: str
    state: StepState = "pending"


class Part(Struct, omit_defaults=True):
    id: str
    kind: str
    text: str
    streaming: bool = False
    attributes: dict[str, Any] = {}
    call: ToolCall | None = None
    steps: list[Step] = []

    @property
    def plain_text(self) -> str:
        """What this part adds to its message's text, for copy, export and history."""
        match self.kind:
            case "text":
                return self.text
            case "code" | "artifact":
                return fenced(self.text, str(self.attributes.get("language", "")))
            case "data":
                return fenced(self.text, "json")
        return ""


class Tokens(Struct, frozen=True):
    input: int = 0
    output: int = 0


class CustomEvent(Struct, frozen=True):
    name: str
    data: Any = None


class Message(Struct):
    parts: list[Part] = []
    usage: Tokens = field(default_factory=Tokens)
    finish: str | None = None
    metadata: dict[str, Any] = {}
    requests: dict[str, Tokens] = {}  # the usage of each model request, oldest first
    status: str = ""
    follow_ups: list[str] = []
    custom: list[CustomEvent] = []

    @property
    def text(self) -> str:
        return PART_SEPARATOR.join(filter(None, (part.plain_text for part in self.parts)))

    @property
    def files(self) -> list[Part]:
        return [part for part in self.parts if part.kind in ("image", "file")]

    @property
    def undecided(self) -> list[Part]:
        """The tool calls that wait for an approval."""
        return [part for part in self.parts if part.call and part.call.state == "waiting"]


PART_SEPARATOR = "\n\n"


def fenced(text: str, language: str = "") -> str:
    """`text` as a Markdown code block that nothing inside it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    info = re.sub(r"[`\s]", "", language)
    body = text if text.endswith("\n") else text + "\n"
    return f"{fence}{info}\n{body}{fence}"
