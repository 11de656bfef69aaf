"""A server that ends while tabs come and go."""

from websockets.sync.client import connect

from inkset import new_id
from inkset.server import serving
from inkset.server.page_sockets import PageSockets
from tests.support.agents import Script
from tests.support.waiting import wait_until


def test_a_shutdown_at_the_moment_that_a_tab_leaves_raises_nothing(serve, monkeypatch):
    errors = []

    class Unlucky(PageSockets):
        def handle_close(self, event):
            super().handle_close(event)
            try:
                self.shutdown()
            except Exception as error:
                errors.append(error)
            else:
                errors.append(None)

    monkeypatch.setattr(serving, "PageSockets", Unlucky)
    with connect(f"{serve(Script()).replace('http', 'ws')}/page/socket/{new_id()}") as socket:
        socket.recv()
    assert wait_until(lambda: errors) == [None]
