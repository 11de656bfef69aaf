"""How `Assistant` reaches any provider: what a model is sent, and what it yields."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from inkset.conversation.errors import InksetError
from inkset.conversation.events import Event
from inkset.conversation.messages import Part


@dataclass(frozen=True, slots=True)
class Settings:
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    temperature: float | None = None
    max_tokens: int | None = None
    first_token_timeout: float = 300.0
    silence_timeout: float = 120.0
    retries: int = 2
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    extra_body: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Traits:
    """What a server tells of its model. What it does not tell is left for it to refuse."""

    context_window: int | None = None
    images: bool = True
    tools: bool = True
    assumed_window: int = 16_384  # when neither the server nor the user names one


@dataclass(frozen=True, slots=True)
class ToolSchema:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Image:
    media_type: str
    data: bytes


@dataclass(frozen=True, slots=True)
class UserMessage:
    text: str  # with the text files that were attached
    images: Sequence[Image] = ()


@dataclass(frozen=True, slots=True)
class ModelMessage:
    """One response of the model, with the results of its calls. It is never empty.

    Its parts are `text`, `reasoning` and `tool_call`. A call's text is a JSON object, and its
    `call.result` is set. Reasoning is here only if this same model left attributes on it.
    """

    parts: Sequence[Part]


@dataclass(frozen=True, slots=True)
class Context:
    instructions: str
    messages: Sequence[UserMessage | ModelMessage]
    tools: Sequence[ToolSchema] = ()


class ContextOverflow(InksetError):
    """The request was too long. `Assistant` tries once more, with less history."""

    def __init__(self, message: str, context_window: int | None = None) -> None:
        super().__init__("context_overflow", message)
        self.context_window = context_window


class Model(Protocol):
    """Entered before use, and perhaps again after it was left, or from another task."""

    async def __aenter__(self) -> object: ...

    async def __aexit__(self, *exception: Any) -> bool | None: ...

    async def traits(self) -> Traits:
        """Asked at the start and before each turn, so it remembers. It does not raise."""

    def stream(self, context: Context) -> AsyncGenerator[Event | str, None]:
        """One request. It returns only if the provider finished, or else raises `InksetError`.

        It yields text as `str`; reasoning, closed with `PartCompleted` when the text starts;
        `ToolCallStarted` and `ToolArgumentsDelta`; `Usage`; and `Finish`. Opaque data goes in
        a part's attributes, at its start or in a `PartCompleted` (also for a call), and comes
        back in `ModelMessage`. Call ids need be unique only in this stream, and other part ids
        in the turn. `Assistant` adds `ToolCallReady` and `Usage.request`, and closes the rest.
        """
