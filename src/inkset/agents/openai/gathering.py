"""On a busy server, a fast stream is read once a tick, just in time for the commit.

Its text could not be shown any sooner, and one read of several deltas costs little more than a
read of one.
"""

import asyncio

from aiohttp import ClientResponse

from inkset.conversation.tick import TICK_SECONDS, next_tick

CROWD = 16  # streams, below which there is nothing worth saving
_LONGEST_GAP = 1.2 * TICK_SECONDS  # a slower stream has nothing to gather
_FLOOD_BYTES = 16 * 1024  # a stream that brings this much at once has gathered by itself
_LEAD_SECONDS = 0.002


class Gathering:
    def __init__(self) -> None:
        self.streams = 0
        self._held: list[asyncio.Transport] = []

    def after_read(self, response: ClientResponse, size: int, gap: float) -> None:
        if self.streams < CROWD or gap > _LONGEST_GAP or size > _FLOOD_BYTES:
            return
        connection = response.connection  # None once the body has ended
        if connection and (transport := connection.transport) and not transport.is_closing():
            if not self._held:
                loop = asyncio.get_running_loop()
                loop.call_at(next_tick(loop.time() + _LEAD_SECONDS) - _LEAD_SECONDS, self._release)
            transport.pause_reading()
            self._held.append(transport)

    def _release(self) -> None:
        held, self._held = self._held, []
        for transport in held:
            if not transport.is_closing():
                transport.resume_reading()
