"""What Up brings back. Nothing is kept on disk, so deleting a conversation deletes its prompts."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress

from prompt_toolkit.history import History

from inkset.conversation.backend import Backend
from inkset.conversation.errors import InksetError

_RECENT_CONVERSATIONS = 10
_RECALL_SECONDS = 2
_LONGEST_RECALLED = 10_000  # anything longer was piped in or pasted


class InputHistory(History):
    def __init__(self) -> None:
        super().__init__()
        self._lines: list[tuple[str, str]] = []  # each after its conversation, oldest first

    async def recall(self, backend: Backend) -> None:
        """Begin with the prompts of the newest conversations, as many as come in time."""
        with suppress(InksetError, TimeoutError):
            async with asyncio.timeout(_RECALL_SECONDS):
                for listed in (await backend.conversations()).conversations[:_RECENT_CONVERSATIONS]:
                    turns = (await backend.snapshot(listed.id)).turns
                    texts = dict.fromkeys(turn.prompt.text for turn in reversed(turns))
                    self._lines[:0] = [
                        (listed.id, text)
                        for text in reversed(texts)
                        if 0 < len(text) <= _LONGEST_RECALLED
                    ]

    def load_history_strings(self) -> Iterator[str]:
        return (line for _, line in reversed(self._lines))

    def store_string(self, string: str) -> None:
        pass  # a line's conversation is known only once the lines before it have run

    def keep(self, conversation: str, line: str) -> None:
        self._lines.append((conversation, line))

    def forget(self, conversation: str) -> None:
        self._lines = [entry for entry in self._lines if entry[0] != conversation]
        self._loaded = False  # so it is read again
