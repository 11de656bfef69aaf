"""What must hold for any bytes at all, in each parser that we wrote and in the HTTP API."""

import json
import socket
import tempfile
from contextlib import contextmanager
from html.parser import HTMLParser
from http.client import HTTPResponse
from urllib.parse import urlsplit

from inkset import App, Limits, Reducer
from inkset.agents.openai.reader import StreamReader
from inkset.agents.text import encodable
from inkset.display import markdown as md
from inkset.server.serving import in_background
from tests.display.markdown.mirror import streamed
from tests.support.agents import asker
from tests.support.needs import DATA


def _cases(name, field):
    return [json.loads(line)[field].encode() for line in (DATA / name).read_bytes().splitlines()]


def _pieces(whole):
    size = 1 + len(whole) % 23
    return [whole[at : at + size] for at in range(0, len(whole), size)]


def _read(pieces):
    reader, reducer = StreamReader(), Reducer()
    for event in [*(event for piece in pieces for event in reader.feed(piece)), *reader.end()]:
        reducer.apply(event)
    parts = reducer.turn.answer.parts if reducer.turn else []
    return [(p.kind, encodable(p.text)) for p in parts], reader.finish, bool(reader.error)


@contextmanager
def provider_streams():
    def check(body):
        """Nothing is raised, and where the packets end changes nothing."""
        by_event = [event + b"\n\n" for event in body.split(b"\n\n")]
        by_event[-1] = by_event[-1][:-2]
        assert _read([body]) == _read(_pieces(body)) == _read(filter(None, by_event))

    recordings = [path.read_bytes()[:3000] for path in sorted(DATA.glob("recordings/*.sse"))]
    yield check, _cases("provider_streams.jsonl", "body") + recordings


class _Inert(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "style", "iframe", "img", "object", "svg", "form", "meta")
        for name, value in attributes:
            assert not name.startswith("on")
            assert name != "src"
            assert name != "href" or value.lower().startswith(("http:", "https:", "mailto:"))


@contextmanager
def markdown():
    def check(data):
        """Streamed equals whole, and the drawing runs and loads nothing."""
        text = data.decode(errors="replace")
        stream = streamed(_pieces(text))
        assert stream.document == md.parse(text)
        _Inert().feed(stream.html())

    yield check, _cases("markdown.jsonl", "source")


_C, _T = f"/api/conversations/{'c' * 32}", f"/turns/{'d' * 32}"
_FILE = '{"name": "a.txt", "data": "aGk="}'
_UI_MESSAGE = '{"id": "m", "role": "user", "parts": [{"type": "text", "text": "a"}]}'
_REQUESTS = [
    f'PUT {_C}{_T}\n\n{{"text": "a b", "parent": null, "attachments": [{_FILE}]}}',
    f'POST {_C}{_T}/decisions\n\n{{"call_id": "a", "approved": true}}',
    f'PATCH {_C}\n\n{{"title": "Tea"}}',
    f"POST {_C}{_T}/stop",
    f"GET {_C}{_T}",
    f"GET {_C}?before=3",
    f"GET {_C}/events\nLast-Event-ID: 2",
    f"GET {_C}/export?format=json&through={'d' * 32}",
    f"GET {_C}/files/{'e' * 32}?name=a%20b",
    f"DELETE {_C}",
    "GET /api/conversations?q=t%C3%A9a&cursor=12",
    f"GET /api/conversations?cursor=1.5_{'c' * 32}\nAuthorization: Bearer a\nCookie: a=b",
    'POST /api/session\nOrigin: http://localhost:5089\n\n{"token": "ink_a"}',
    f'POST /discussion\n\n{{"sessionId": "{"a" * 32}", "message": "a"}}',
    f'POST /discussion/flux\n\n{{"sessionId": "{"b" * 32}", "message": "\\u00e9"}}',
    'POST /ag-ui\n\n{"threadId": "t", "runId": "r", '
    '"messages": [{"id": "m", "role": "user", "content": "a"}]}',
    f'POST /ai-sdk\n\n{{"id": "c", "trigger": "submit-message", "messages": [{_UI_MESSAGE}]}}',
    f"GET /c/{'c' * 32}",
]


def _framed(data):
    head, _, body = data.partition(b"\n\n")
    line, *headers = head.splitlines() or [b""]
    ours = [
        b"Host: localhost",
        b"Content-Type: application/json",
        b"Content-Length: %d" % len(body),
    ]
    return b"\r\n".join([line + b" HTTP/1.1", *ours, *filter(None, headers), b"", body])


@contextmanager
def http_api():
    def check(data):
        """Every request gets a reply that is not the server's fault."""
        with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=10) as connection:
            connection.sendall(_framed(data))
            with HTTPResponse(connection) as response:
                response.begin()
                assert response.status < 500, response.read()

    with tempfile.TemporaryDirectory() as folder:
        app = App(asker, store=f"{folder}/store.db", limits=Limits(shutdown_seconds=0))
        with in_background(app) as url:
            yield check, [request.encode() for request in _REQUESTS]


TARGETS = {target.__name__: target for target in (provider_streams, markdown, http_api)}
