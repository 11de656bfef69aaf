"""Files that the user names: to attach, or to export to."""

import os
import shlex
from pathlib import Path

from inkset.conversation.errors import InksetError

_LONGEST_PATH = 4096


def path_of(typed: str) -> Path:
    """A path as it is, or as a shell would quote it, which is how a terminal drops a file."""
    if "\0" in typed:
        raise InksetError("bad_request", "A path can't hold a null character.")
    try:
        words = shlex.split(typed)
    except ValueError:
        words = []
    quoted = len(words) == 1 and not os.path.exists(os.path.expanduser(typed))
    return Path(os.path.expanduser(words[0] if quoted else typed))


def is_dropped(pasted: str) -> bool:
    """Whether this is what a terminal pastes when a file is dropped on it."""
    if len(pasted) > _LONGEST_PATH or not pasted.isprintable():
        return False
    path = path_of(pasted.strip())
    return path.is_absolute() and os.path.isfile(path)


def write_new(path: Path, data: bytes) -> None:
    try:
        with path.open("xb") as file:
            file.write(data)
    except OSError as error:
        raise InksetError("bad_request", f"Can't write {path}: {error.strerror}.") from error
