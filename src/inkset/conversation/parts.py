"""Shorthands for the events that add one whole part."""

import mimetypes
from typing import Any

import msgspec

from inkset.conversation.attachments import image_type
from inkset.conversation.events import PartStarted


def file_part(name: str, data: bytes, media_type: str | None = None) -> PartStarted:
    """An `image` or a `file` part, by what the data is."""
    image = image_type(data)
    kind = "image" if image else "file"
    media_type = image or media_type or mimetypes.guess_type(name)[0] or "application/octet-stream"
    attributes = {"name": name, "media_type": media_type}
    return PartStarted(kind, attributes=attributes, streaming=False, data=data)


def component_part(name: str, **properties: Any) -> PartStarted:
    """A registered component. The user's choice in it comes back as the next prompt."""
    text = msgspec.json.encode(properties).decode()
    return PartStarted("component", attributes={"name": name}, text=text, streaming=False)


def custom_part(kind: str, fallback: str, **attributes: Any) -> PartStarted:
    """A part of an application's own kind, with the text for clients that have no view of it."""
    return PartStarted(kind, attributes=attributes, text=fallback, streaming=False)
