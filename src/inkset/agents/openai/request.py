"""A context as the body of a request for a chat completion."""

from base64 import b64encode
from collections.abc import Iterator
from typing import Any

import msgspec

from inkset.agents.model import Context, ModelMessage, Settings, UserMessage
from inkset.agents.openai.endpoint import Endpoint


def request_body(context: Context, endpoint: Endpoint, settings: Settings) -> bytes:
    # OpenAI's reasoning models refuse the old name, and many other servers ignore the new one.
    is_official = endpoint.is_openai or endpoint.is_azure
    body = {
        "model": endpoint.name,
        "messages": list(_messages(context)),
        "stream": True,
        "stream_options": {"include_usage": True},
        "tools": [{"type": "function", "function": tool} for tool in context.tools] or None,
        "temperature": settings.temperature,
        "max_completion_tokens" if is_official else "max_tokens": settings.max_tokens,
        **settings.extra_body,
    }
    return msgspec.json.encode({key: value for key, value in body.items() if value is not None})


def _messages(context: Context) -> Iterator[dict[str, Any]]:
    if context.instructions:
        yield {"role": "system", "content": context.instructions}
    for message in context.messages:
        if isinstance(message, UserMessage):
            yield {"role": "user", "content": _user_content(message)}
        else:
            yield from _model_messages(message)


def _user_content(message: UserMessage) -> str | list[dict[str, Any]]:
    if not message.images:
        return message.text
    urls = (f"data:{i.media_type};base64,{b64encode(i.data).decode()}" for i in message.images)
    images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return [{"type": "text", "text": message.text}, *images] if message.text else images


def _model_messages(message: ModelMessage) -> list[dict[str, Any]]:
    said: dict[str, Any] = {"role": "assistant", "content": ""}
    results = []
    for part in message.parts:
        if details := part.attributes.get("reasoning_details"):
            said["reasoning_details"] = details
        if part.call:
            function = {"name": part.call.name, "arguments": part.text}
            call = {"id": part.id, "type": "function", "function": function}
            if extra := part.attributes.get("extra_content"):
                call["extra_content"] = extra
            said.setdefault("tool_calls", []).append(call)
            results.append({"role": "tool", "tool_call_id": part.id, "content": part.call.result})
        elif field := "content" if part.kind == "text" else part.attributes.get("field"):
            said[field] = said.get(field, "") + part.text
    said["content"] = said["content"] or None
    return [said, *results]
