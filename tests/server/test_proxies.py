"""Behind a proxy that ends TLS: a real nginx, set up as the docs say."""

import re
import ssl
from contextlib import ExitStack

import httpx
import pytest

from inkset import file_part, new_id
from inkset.testing import Pause
from tests.node.backends import PNG, encoded
from tests.support.agents import Script
from tests.support.chats import fetch
from tests.support.processes import add_token
from tests.support.waiting import PATIENCE
from tests.web.networks import nginx

PAINTER = Script(hi=[file_part("dot.png", PNG)])


def hello():
    """A new conversation's first prompt, as each streaming route takes it."""
    id = new_id()
    message = {"id": "m", "role": "user", "content": "hi"}
    messages = [{**message, "parts": [{"type": "text", "text": "hi"}]}]
    ids = {"sessionId": id, "threadId": id, "id": id, "runId": "r"}
    return {**ids, "message": "hi", "messages": messages}


def file_url(stream):
    return re.search(rb'"url":"([^"]+)"', stream)[1].decode()


@pytest.fixture
def proxy(tmp_path):
    """`proxy(url)` gives a client that reaches the server through nginx."""

    def proxy(url):
        outside = stack.enter_context(nginx(url, tmp_path))
        trust = ssl.create_default_context(cafile=tmp_path / "chat.pem")
        options = {"verify": trust, "timeout": PATIENCE, "trust_env": False}
        return stack.enter_context(httpx.Client(base_url=outside, **options))

    with ExitStack() as stack:
        yield proxy


def test_a_backend_without_users_refuses_what_comes_through_it(serve, proxy):
    refusal = proxy(serve(Script())).get("/api/health").json()["error"]
    assert "came through a proxy" in refusal["message"]


def test_every_stream_passes_unbuffered(serve, proxy):
    http = proxy(serve(Script(hi=["first words", Pause()]), identify=lambda _: "ada"))
    for path in ("/discussion/flux", "/ag-ui", "/ai-sdk"):
        with http.stream("POST", path, json=hello()) as turn:
            assert any("first words" in line for line in turn.iter_lines())
    conversation = f"/api/conversations/{new_id()}"
    with http.stream("GET", f"{conversation}/events") as events:
        large = {"name": "a.txt", "data": encoded(b"words " * 500_000)}  # over nginx's default
        prompt = {"text": "hi", "attachments": [large]}
        http.put(f"{conversation}/turns/{new_id()}", json=prompt).raise_for_status()
        assert any("first words" in line for line in events.iter_lines())


def test_the_cookie_and_a_files_link_are_for_https(serve, proxy, store):
    token = add_token(store, "ada")
    http = proxy(serve(PAINTER))
    assert "Secure" in http.post("/api/session", json={"token": token}).headers["set-cookie"]
    link = file_url(http.post("/ai-sdk", json=hello()).content)
    assert link.startswith(str(http.base_url))
    assert http.get(link).content == PNG


def test_a_pages_origin_tells_of_https_where_the_proxy_does_not(serve, store):
    token = add_token(store, "ada")
    url = serve(PAINTER, origins=["https://app.example"])
    for host, origin, secure in [
        ("chat.example", "https://chat.example", True),
        ("chat.example", "https://app.example", True),
        ("chat.example", "http://chat.example", False),
        ("localhost:8443", "https://localhost:8443", True),
        ("localhost:5088", "https://app.example", False),
    ]:
        headers = {"Host": host, "Origin": origin, "Authorization": f"Bearer {token}"}
        signed_in = fetch(url, "POST", "/api/session", {"token": token}, headers)
        link = file_url(fetch(url, "POST", "/ag-ui", hello(), headers).body)
        assert ("Secure" in signed_in.getheader("set-cookie")) == secure, (host, origin)
        assert link.startswith(f"{'https' if secure else 'http'}://{host}/api/"), (host, origin)
