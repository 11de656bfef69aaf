"""A long, fast stream is read once a tick, just in time for the commit.

Its text could not be shown any sooner, and one read of several deltas costs little more than a
read of one. Meanwhile the socket has a high low-water mark, so that the kernel wakes nobody.
"""

import socket
import sys
from contextlib import suppress
from math import inf

from aiohttp import ClientResponse

from inkset.conversation.tick import TICK_SECONDS, current_ticker

_SHORT_SECONDS = 4 * TICK_SECONDS  # a stream that ends sooner is never kept waiting
_LONGEST_GAP = 1.5 * TICK_SECONDS  # a slower stream has nothing to gather
_FLOOD_BYTES = 16 * 1024  # this much is read at once


class Gathering:
    """Of one response. Close it before the response."""

    def __init__(self, response: ClientResponse) -> None:
        self._response = response
        self._ticker = current_ticker()
        self._socket: socket.socket | None = None
        self._first_read = inf
        self._last_read = -inf

    def after_read(self, size: int, now: float) -> None:
        gap, self._last_read = now - self._last_read, now
        if gap > _LONGEST_GAP or size >= _FLOOD_BYTES or self._ticker is None:
            return
        self._first_read = min(self._first_read, now)
        if self._socket is None and now - self._first_read > _SHORT_SECONDS:
            self._socket = _socket_of(self._response)
        if self._socket:
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, _FLOOD_BYTES)
            self._ticker.ask(self._release)

    def close(self) -> None:
        if self._socket:
            self._release()
            self._socket.close()
            self._socket = None

    def _release(self) -> None:
        if self._socket:
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, 1)


def _socket_of(response: ClientResponse) -> socket.socket | None:
    connection = response.connection  # None once the body has ended
    transport = connection and connection.transport
    # Only Linux reports the bytes that it holds when the mark is lowered.
    if sys.platform == "linux" and transport and not transport.is_closing():
        with suppress(OSError):  # out of descriptors, or in a sandbox without the option
            theirs = transport.get_extra_info("socket")
            theirs.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, 1)
            own: socket.socket = theirs.dup()  # which stays valid when the transport closes
            return own
    return None
