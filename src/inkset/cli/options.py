"""The options that commands share. Each is also an `INKSET_*` variable."""

import os
from dataclasses import dataclass, fields, replace
from typing import TypeVar

import msgspec
from cyclopts import Parameter

from inkset.conversation.errors import InksetError


@Parameter(name="*", group="Backend options, also set by INKSET_* variables")
@dataclass(frozen=True, kw_only=True)
class BackendOptions:
    app: str | None = None
    """Your own app: FILE.py or MODULE:NAME."""
    model: str | None = None
    """local (the default), local:PATH, openai:NAME, ollama:NAME, anthropic:NAME, google:NAME."""
    base_url: str | None = None
    """An OpenAI-compatible server. Its key is taken from INKSET_API_KEY."""
    instructions: str | None = None
    """The system prompt."""
    temperature: float | None = None
    """The model's sampling temperature."""
    max_tokens: int | None = None
    """The longest answer."""
    context_window: int | None = None
    """The model's window in tokens, if its server does not tell."""
    mcp: str | None = None
    """A JSON file of MCP servers, whose tools the model may call."""
    store: str | None = None
    """A SQLite file, or a postgresql:// URL."""
    host: str | None = None
    """The address to listen on. Any but loopback needs users."""
    port: int | None = None
    """The port to listen on: 5088 for `serve`, else a free one."""
    workers: int | None = None
    """How many processes `serve` runs."""


@Parameter(name="*", group="Client options, also set by INKSET_* variables")
@dataclass(frozen=True, kw_only=True)
class ClientOptions:
    url: str | None = None
    """The backend to use. Without it: the one on port 5088, or else one of our own."""
    conversation: str | None = None
    """The id of a conversation to resume."""


Options = TypeVar("Options", BackendOptions, ClientOptions)


def with_environment(options: Options) -> Options:
    """Fill in what the command line left out."""
    found = {}
    for field in fields(options):
        name = f"INKSET_{field.name.upper()}"
        if getattr(options, field.name) is None and (text := os.environ.get(name)):
            try:
                found[field.name] = msgspec.convert(text, field.type, strict=False)
            except msgspec.ValidationError:
                raise InksetError("bad_request", f"{name} is a number, not {text!r}.") from None
    return replace(options, **found)
