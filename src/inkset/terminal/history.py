"""What was typed, in a private file for each conversation, so that it can be deleted with it."""

import os
from collections.abc import Iterator
from contextlib import suppress

from platformdirs import user_state_path
from prompt_toolkit.history import FileHistory, History

_RECENT_CONVERSATIONS = 50


class InputHistory(History):
    def __init__(self) -> None:
        super().__init__()
        self._folder = user_state_path("inkset", appauthor=False) / "history"

    def load_history_strings(self) -> Iterator[str]:
        with suppress(OSError):
            files = sorted(self._folder.iterdir(), key=os.path.getmtime, reverse=True)
            for file in files[:_RECENT_CONVERSATIONS]:
                yield from FileHistory(file).load_history_strings()

    def store_string(self, string: str) -> None:
        pass  # a line's conversation is known only once the lines before it have run

    def keep(self, conversation: str, line: str) -> None:
        # With a home that can't be written, the history lasts as long as the program.
        with suppress(OSError, UnicodeError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            FileHistory(self._folder / conversation).store_string(line)

    def forget(self, conversation: str) -> None:
        with suppress(OSError):
            (self._folder / conversation).unlink()
        self._loaded = False  # so it is read again
