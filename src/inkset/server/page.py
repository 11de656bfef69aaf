"""The page's routes: its files, and the socket on which a tab is drawn."""

from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial

from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from inkset.conversation.turns import checked_id
from inkset.engine.account import Account
from inkset.server.replies import PRIVATE
from inkset.server.requests import account_of, whole_number
from inkset.web.page import Page
from inkset.web.site import Site
from inkset.web.tab import Tab, Visit

_SOCKET = "/page/socket/{conversation}"


def page_routes(page: Page, *, tokens: bool) -> list[BaseRoute]:
    def visit_of(connection: HTTPConnection, account: Account) -> Visit:
        query = connection.query_params
        return Visit(
            checked_id(connection.path_params["conversation"]),
            checked_id(query["turn"], "turn") if query.get("turn") else "",
            whole_number(query.get("shown"), "`shown`") or 0,
            query.get("q", ""),
            whole_number(query.get("listed"), "`listed`") or 0,
            account.user,
            tokens,
            account.engine.limits.attachments,
        )

    async def draw(socket: WebSocket) -> None:
        account = account_of(socket)
        visit = visit_of(socket, account)
        with account.open_stream():
            await socket.accept()
            await Tab(account, page, visit, partial(_send, socket)).run(_messages(socket))

    async def explain(request: Request) -> Response:
        """A browser is not told why its socket was refused, so it asks here."""
        account = account_of(request)
        visit_of(request, account)
        with account.open_stream():
            return Response(None, 204, PRIVATE)

    files = Site(page, tokens=tokens).routes
    return [WebSocketRoute(_SOCKET, draw), Route(_SOCKET, explain), *files]


async def _messages(socket: WebSocket) -> AsyncIterator[str | bytes]:
    while (message := await socket.receive())["type"] == "websocket.receive":
        yield message.get("text") or message.get("bytes") or b""


async def _send(socket: WebSocket, text: str) -> None:
    # When the browser has gone, `_messages` ends, and with it the tab.
    with suppress(WebSocketDisconnect, RuntimeError):
        await socket.send_text(text)
