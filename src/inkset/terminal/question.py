"""The prompt of `inkset ask`: its arguments, what is piped in, and its files."""

import sys
import threading
from collections.abc import Iterable

from inkset.client.files import read_attachment
from inkset.conversation.attachments import MAX_ATTACHMENT_BYTES
from inkset.conversation.backend import Attachment, Prompt
from inkset.conversation.errors import InksetError
from inkset.terminal import files

_QUIET_SECONDS = 3
_WAITING = "inkset: Waiting for stdin to end. To ask without it, add </dev/null\n"


def read_question(text: str, paths: Iterable[str]) -> Prompt:
    attachments = [
        Attachment(path.name, read_attachment(path)) for path in map(files.path_of, paths)
    ]
    text = "\n\n".join(filter(None, [text, _piped_text()]))
    if not (text.strip() or attachments):
        message = 'There is nothing to ask. Try: inkset ask "Why is the sky blue?"'
        raise InksetError("bad_request", message)
    return Prompt(text, attachments=attachments, attended=False)


def _piped_text() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    # A parent may hand down a pipe that it never closes, which looks like any slow producer.
    reminder = threading.Timer(_QUIET_SECONDS, sys.stderr.write, [_WAITING])
    reminder.start()
    try:
        data = sys.stdin.buffer.read(MAX_ATTACHMENT_BYTES + 1)
    finally:
        reminder.cancel()
    if len(data) > MAX_ATTACHMENT_BYTES:
        raise InksetError("too_large", "What is piped in is too long for a prompt.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        message = "What is piped in is not UTF-8. Use --attach for an image, or for other text."
        raise InksetError("bad_request", message) from None
