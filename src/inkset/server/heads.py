"""A bound on the time and the size of a request's head, which uvicorn's fast parser lacks."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from inkset.engine.limits import Limits

_LARGEST_HEAD = 64 * 1024


class BoundedHeads(HttpToolsProtocol):
    _timer: asyncio.TimerHandle | None = None
    _head_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_head()

    def connection_lost(self, exc: Exception | None) -> None:
        self._head_arrived()
        super().connection_lost(exc)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._expect_head()

    def on_headers_complete(self) -> None:
        self._head_arrived()
        super().on_headers_complete()

    def data_received(self, data: bytes | memoryview) -> None:
        super().data_received(data)
        if self._timer:
            self._head_bytes += len(data)
            if self._head_bytes > _LARGEST_HEAD and not self.transport.is_closing():
                self.send_400_response(f"The request's head is over {_LARGEST_HEAD} bytes.")

    def _expect_head(self) -> None:
        if self._timer is None:
            limits = getattr(self.app, "limits", None) or Limits()
            self._timer = self.loop.call_later(limits.sender_seconds, self.transport.close)
            self._head_bytes = 0

    def _head_arrived(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
