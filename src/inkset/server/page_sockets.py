"""uvicorn's WebSockets, less an error that would cut a server's shutdown short."""

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol


class PageSockets(WebSocketsSansIOProtocol):
    def shutdown(self) -> None:
        # uvicorn would send a second close to a tab that has just left, and that raises.
        if not self.transport.is_closing():
            super().shutdown()
