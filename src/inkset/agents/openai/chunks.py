"""The fields that we read of a chat completion's chunk. Any of them may be missing or null."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct


class Function(Struct, gc=False):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class CallPiece(Struct, gc=False):
    index: int | None = None
    id: str | None = None
    function: Function | None = None
    extra_content: Any = None  # Gemini's thought signature


class Delta(Struct, gc=False):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_text: str | None = None
    reasoning_details: list[dict[str, Any]] | None = None
    tool_calls: list[CallPiece] | None = None
    function_call: Function | None = None


class Choice(Struct, gc=False):
    delta: Delta | None = None
    message: Delta | None = None  # from a server that does not stream
    finish_reason: str | None = None
    error: Any = None


class TokenCounts(Struct, gc=False):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Chunk(Struct, gc=False):
    choices: list[Choice] | None = None
    usage: TokenCounts | None = None
    error: Any = None
    object: str | None = None  # "error" when the chunk is itself the error, as from older vLLM


class PlainDelta(Struct, gc=False, forbid_unknown_fields=True):
    content: Annotated[str, Meta(min_length=1)]
    role: str | None = None
    refusal: None = None
    reasoning_content: None = None
    reasoning: None = None
    tool_calls: None = None


class PlainChoice(Struct, gc=False):
    delta: PlainDelta
    message: None = None
    finish_reason: None = None
    error: None = None


class PlainChunk(Struct, gc=False):
    """A chunk that has text and nothing else, as nearly all do. Any other fails to decode."""

    choices: tuple[PlainChoice]
    object: Literal["chat.completion.chunk", ""] | None = None
    usage: None = None
    error: None = None
