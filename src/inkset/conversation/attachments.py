"""What a user may attach, and the one form in which a model gets it."""

import re
from typing import NamedTuple

from inkset.conversation.errors import InksetError

MAX_ATTACHMENT_BYTES = 20 * 1024 * 1024
_MAX_NAME_LENGTH = 255
_SURE_ENOUGH = 0.03  # to read a file otherwise than in the commonest code page
# The types that every browser draws and none runs. An SVG can hold a script, so it is not here.
IMAGE_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


class Prepared(NamedTuple):
    kind: str
    media_type: str
    data: bytes


def image_type(data: bytes) -> str | None:
    return next((type for type, start in IMAGE_SIGNATURES.items() if re.match(start, data)), None)


def prepared(name: str, data: bytes, *, images: bool) -> Prepared:
    """An image as it is, or a text file as UTF-8 with LF line ends. Anything else is refused."""
    if not 0 < len(name) <= _MAX_NAME_LENGTH:
        raise InksetError("bad_request", f"A file's name is 1 to {_MAX_NAME_LENGTH} characters.")
    if len(data) > MAX_ATTACHMENT_BYTES:
        raise InksetError("too_large", f"{name} is over the limit of 20 MiB.")
    if media_type := image_type(data):
        if not images:
            raise InksetError("unsupported", f"{name} is an image, and this model takes only text.")
        return Prepared("image", media_type, data)

    from chardet import EncodingEra, detect

    guess = detect(
        data.replace(b"\x1b[", b""),  # a log in colour is not binary
        encoding_era=EncodingEra.MODERN_WEB,
        max_bytes=MAX_ATTACHMENT_BYTES,
        prefer_superset=True,
        no_match_encoding=None,
    )
    if (encoding := guess["encoding"]) is None:
        takes = "text files, and PNG, JPEG, GIF or WebP images" if images else "text files"
        raise InksetError("unsupported", f"{name} can't be attached: this model takes {takes}.")
    text = data.decode(encoding, "replace")  # a file may end in the middle of a character
    if guess["confidence"] < _SURE_ENOUGH and text != data.decode("cp1252", "replace"):
        message = f"{name} is not UTF-8, and has too few clues to its encoding. Save it as UTF-8."
        raise InksetError("unsupported", message)
    return Prepared("file", "text/plain", re.sub(r"\r\n?", "\n", text).encode())
