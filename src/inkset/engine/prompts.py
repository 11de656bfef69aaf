"""A prompt as it was sent, checked and made into a message."""

import hashlib
import re
from typing import NamedTuple

import msgspec

from inkset.conversation.attachments import prepared
from inkset.conversation.backend import Prompt
from inkset.conversation.errors import InksetError
from inkset.conversation.messages import Message, Part
from inkset.engine.limits import Limits
from inkset.store.blobs import file_id

_TITLE_LENGTH = 80


class Checked(NamedTuple):
    message: Message
    files: dict[str, bytes]
    digest: str


def check(prompt: Prompt, limits: Limits) -> None:
    if not prompt.text.strip() and not prompt.attachments:
        raise InksetError("bad_request", "The prompt is blank.")
    try:
        size = len(prompt.text.encode())
    except UnicodeEncodeError:
        raise InksetError("bad_request", "The prompt is not valid Unicode.") from None
    if size > limits.prompt_bytes:
        message = f"The prompt is {size:,} bytes, and the limit is {limits.prompt_bytes:,}."
        raise InksetError("too_large", message)
    if len(prompt.attachments) > limits.attachments:
        raise InksetError("too_large", f"A prompt takes at most {limits.attachments} attachments.")


def message_of(text: str, attachments: list[tuple[str, bytes]], images: bool) -> Checked:
    parts = [Part("text", "text", text)]
    files = {}
    for number, (name, raw) in enumerate(attachments):
        kind, media_type, data = prepared(name, raw, images=images)
        files[id := file_id(data)] = data
        attributes = {"name": name, "media_type": media_type, "file": id, "size": len(data)}
        parts.append(Part(f"file-{number}", kind, "", attributes=attributes))
    digest = hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:32]
    return Checked(Message(parts), files, digest)


def title_of(text: str) -> str:
    """One short line, with no control characters."""
    line = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text.lstrip()[:1000]).split())
    return line if len(line) <= _TITLE_LENGTH else line[: _TITLE_LENGTH - 1].rstrip() + "…"


def first_title(prompt: Message) -> str:
    return title_of(prompt.text.strip() or prompt.files[0].attributes["name"])
