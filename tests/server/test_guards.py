import re
import socket
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from starlette.routing import Route

from inkset import App, InksetError, Limits, Prompt, new_id
from inkset.server import streams
from inkset.server.serving import in_background
from inkset.testing import Pause
from tests.support.agents import Script
from tests.support.chats import Chat, begin, chat_at, fetch

ID = new_id()
TURN = f"/api/conversations/{ID}/turns/{ID}"
EVERY_ROUTE = [
    (method, re.sub(r"{[^}]+}", ID, route.path))
    for route in App(Script()).router.routes
    for method in (route.methods - {"HEAD"} if isinstance(route, Route) else ["GET"])
]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example"},
        {"Host": "rebound.example@localhost"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:5089"},
        {"Origin": "null"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"Forwarded": "for=127.0.0.1"},
        {"X-Real-IP": "127.0.0.1"},
    ],
    ids=str,
)
def test_every_route_refuses_what_is_not_plainly_local(serve, headers):
    url = serve(Script())
    for method, path in EVERY_ROUTE:
        response = fetch(url, method, path, headers=headers)
        assert (response.status, response.json()["error"]["code"]) == (403, "forbidden"), path


def test_a_peer_on_another_machine_is_refused(store):
    class SeenFromAfar(App):
        async def __call__(self, scope, receive, send):
            await super().__call__({**scope, "client": ("203.0.113.9", 4000)}, receive, send)

    with in_background(SeenFromAfar(Script(), store=store)) as url:
        assert "another machine" in fetch(url, "GET", "/api/health").json()["error"]["message"]


def test_our_own_origin_and_the_page_shell_are_allowed(serve):
    url, shell = serve(Script()), "http://localhost:5089"
    assert fetch(url, "GET", "/api/health", headers={"Origin": url}).status == 200
    assert fetch(url, "GET", "/api/health", headers={"Host": "[::1]:80"}).status == 200
    asking = {"Origin": shell, "Access-Control-Request-Method": "PUT"}
    for response in (
        fetch(url, "OPTIONS", TURN, None, asking),
        fetch(url, "GET", TURN, None, asking),
    ):
        assert response.headers["access-control-allow-origin"] == shell


def test_an_allowed_page_may_send_headers_of_its_own(serve):
    asking = {
        "Origin": "http://localhost:5089",
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "traceparent,x-api-key",
    }
    response = fetch(serve(Script()), "OPTIONS", "/ai-sdk", None, asking)
    assert response.status == 200
    assert "x-api-key" in response.headers["access-control-allow-headers"]


def test_a_body_that_is_not_declared_as_json_is_415(serve):
    url = serve(Script())
    for method, path in EVERY_ROUTE:
        assert fetch(url, method, path, b"{}", {"Content-Type": "text/plain"}).status == 415, path
    declared = {"Content-Type": "Application/JSON; charset=utf-8"}
    assert fetch(url, "PUT", TURN, {"text": "hi"}, declared).status == 201


def test_the_api_answers_with_the_documented_statuses(serve):
    url = serve(Script())
    requests = [
        ("GET", TURN, None, 404),
        ("GET", f"/api/conversations/{ID}", None, 404),
        ("PUT", TURN, {"text": "é" * 2**19 + "x"}, 413),
        ("PUT", TURN, {"text": "é" * 2**19}, 201),
        ("PUT", TURN, {"text": "é" * 2**19}, 200),
        ("PUT", TURN, {"text": "other"}, 409),
        ("POST", TURN, None, 405),
        ("GET", "/api/conversations/nope", None, 400),
        ("GET", "/api/conversations/nope/events", None, 400),
        ("GET", f"/api/conversations/{ID}?before=-1", None, 400),
        ("GET", "/api/conversations?cursor=x", None, 400),
        ("GET", "/api/conversations?q=a&cursor=x", None, 400),
        ("GET", "/api/nothing", None, 404),
    ]
    for method, path, body, status in requests:
        response = fetch(url, method, path, body)
        assert response.status == status, (method, path)
        assert status < 400 or set(response.json()["error"]) == {"code", "message"}


def test_a_refused_method_is_told_of_all_the_others(serve):
    allowed = fetch(serve(Script()), "POST", TURN).getheader("allow")
    assert set(allowed.split(", ")) == {"GET", "HEAD", "PUT"}


def test_a_head_request_opens_no_stream(serve):
    url = serve(Script())
    assert fetch(url, "HEAD", "/api/health").status == 200
    assert fetch(url, "HEAD", f"/api/conversations/{ID}/events").status == 405


def test_an_idle_stream_has_heartbeats(serve, monkeypatch):
    monkeypatch.setattr(streams, "HEARTBEAT_SECONDS", 0.01)
    with closing(begin(serve(Script()), "GET", f"/api/conversations/{ID}/events")) as connection:
        lines = connection.getresponse()
        assert [next(lines) for _ in range(6)][3::2] == [b": heartbeat\n"] * 2


@pytest.mark.parametrize(
    ("start", "reply"),
    [
        (b"", b""),
        (b"GET /api/health HTTP/1.1\r\nHost: local", b""),
        (b"GET / HTTP/1.1\r\nX: " + b"x" * 70_000, b"HTTP/1.1 400"),
        (b"Content-Length: 9\r\n\r\n{", b"HTTP/1.1 408"),
        (b"Content-Length: 999999999\r\n\r\n", b"HTTP/1.1 413"),
    ],
    ids=["silent", "half a head", "endless head", "half a body", "huge body"],
)
def test_a_slow_or_endless_sender_is_let_go(serve, start, reply):
    url = serve(Script(), limits=Limits(sender_seconds=1))
    head = f"PUT {TURN} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n".encode()
    with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=30) as sender:
        sender.sendall(head + start if start.startswith(b"Content") else start)
        assert sender.recv(12) == reply


async def test_running_turns_and_streams_are_limited_for_each_user_and_in_all(serve):
    limits = Limits(
        running_turns=3, running_turns_per_user=2, streams_per_user=1, shutdown_seconds=0
    )
    url = serve(
        Script(slow=[Pause()]), limits=limits, identify=lambda c: c.headers["authorization"]
    )
    async with chat_at(url, token="a", patience=0) as a, chat_at(url, token="b", patience=0) as b:
        first = await a.send("slow")
        await Chat(a.backend).send("slow")
        with pytest.raises(InksetError, match="You have 2 running turns"):
            await Chat(a.backend).send("slow")
        await b.send("slow")
        with pytest.raises(InksetError, match="The server has 3 running turns"):
            await Chat(b.backend).send("slow")
        assert (await a.backend.send(a.id, first.id, Prompt("slow"))).state == "running"
        await a.stop(first)
        assert (await a.ask("room again")).state == "completed"
    events, as_a = f"/api/conversations/{ID}/events", {"Authorization": "Bearer a"}
    with closing(begin(url, "GET", events, None, as_a)) as stream:
        assert stream.getresponse().status == 200
        assert fetch(url, "GET", events, None, as_a).status == 429


@pytest.mark.parametrize(
    ("filler", "status", "cause"),
    [
        (b"[" * 100_000 + b"]" * 100_000, 400, "nested"),
        (b"[%b[]]" % (b"[]," * 10**6), 413, "values"),
    ],
    ids=["deep", "wide"],
)
def test_a_body_that_is_too_deep_or_too_wide_is_refused(serve, filler, status, cause):
    path = f"/api/conversations/{'c' * 32}/turns/{'d' * 32}"
    reply = fetch(serve(Script()), "PUT", path, b'{"text": "hi", "other": %b}' % filler)
    assert (reply.status, cause in reply.json()["error"]["message"]) == (status, True)
