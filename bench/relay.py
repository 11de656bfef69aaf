"""A relay in front of a server, which counts the bytes that the server really sends."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Relay(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.target = ("127.0.0.1", port)
        self.sizes: list[int] = []

    @property
    def kilobytes(self) -> float:
        return sum(self.sizes) / 1000


class _Connection(BaseRequestHandler):
    def handle(self) -> None:
        with socket.create_connection(self.server.target) as server:
            threading.Thread(target=_copy, args=(self.request, server, []), daemon=True).start()
            _copy(server, self.request, self.server.sizes)


def _copy(source: socket.socket, sink: socket.socket, sizes: list[int]) -> None:
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        while data := source.recv(1 << 16):
            sizes.append(len(data))
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


@contextmanager
def relay_to(port: int) -> Iterator[Relay]:
    with Relay(port) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
