"""Logs what an MCP server writes to stderr, which would otherwise break a chat's screen."""

import asyncio
import logging
import os
import threading
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TextIO

_LONGEST_LINE = 4096
_LAST_LINES = 20
_LAST_WORDS_WAIT = 1.0  # the server's own children may hold the pipe open

log = logging.getLogger("inkset.mcp")


@asynccontextmanager
async def logged_stderr(name: str) -> AsyncIterator[TextIO]:
    """Each line is `INFO`. Where that is not shown, a failure still shows the last ones."""
    reading, writing = os.pipe()
    unshown: deque[str] = deque(maxlen=_LAST_LINES)

    def read() -> None:
        with open(reading, encoding="utf-8", errors="replace") as pipe:
            while line := pipe.readline(_LONGEST_LINE):
                log.info("%s: %s", name, line.rstrip())
                if not log.isEnabledFor(logging.INFO):
                    unshown.append(line.rstrip())

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        with os.fdopen(writing, "w") as stderr:
            yield stderr
    except Exception:
        await asyncio.to_thread(reader.join, _LAST_WORDS_WAIT)
        for line in list(unshown):
            log.error("%s: %s", name, line)
        raise
