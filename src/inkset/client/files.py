"""Reads a file that the user wants to attach."""

from pathlib import Path

from inkset.conversation.attachments import MAX_ATTACHMENT_BYTES
from inkset.conversation.errors import InksetError


def read_attachment(path: Path) -> bytes:
    """At most one byte past the limit, which is enough to refuse it."""
    try:
        if path.exists() and not path.is_file():  # reading a pipe or a device might never end
            raise InksetError("bad_request", f"{path} is not a file.")
        with path.open("rb") as file:
            return file.read(MAX_ATTACHMENT_BYTES + 1)
    except OSError as error:
        raise InksetError("bad_request", f"Can't read {path}: {error.strerror}.") from error
