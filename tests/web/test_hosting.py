"""The page under a host application, behind nginx, on its own port, and with users."""

import json
import signal
import threading
from contextlib import contextmanager

import pytest
import uvicorn
from fastapi import FastAPI
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from inkset import App, Limits, file_part, new_id
from inkset.gallery.seascape import seascape
from inkset.server.serving import listen, url_of
from inkset.testing import Pause
from tests.support.agents import Script
from tests.support.browser import SAVED
from tests.support.chats import fetch
from tests.support.processes import Server, add_token, free_port, inkset
from tests.web.networks import nginx


def painter(pause):
    return Script(hi=["Here", pause, file_part("dawn.png", seascape())])


def assert_works(reader, pause, home):
    reader.send("hi")
    expect(reader.answers).to_have_text("Here")
    assert reader.page.url.startswith(f"{home}c/")
    reader.page.reload()
    reader.sees("Generating")
    pause.release()
    reader.until("document.querySelector('.picture img')?.naturalWidth")
    reader.button("New conversation").click()
    expect(reader.page).to_have_url(home)
    reader.page.get_by_role("link", name="hi").click()
    reader.sees(SAVED)
    assert reader.page.url.startswith(f"{home}c/")


@contextmanager
def hosted(app, path):
    host = FastAPI(lifespan=app.lifespan)
    host.mount(path, app)
    server = uvicorn.Server(uvicorn.Config(host, log_config=None))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield url_of(listener) + path
        finally:
            server.should_exit = True
            thread.join()


def sign_in(reader, token):
    reader.page.get_by_label("Token").fill(token)
    reader.button("Sign in").click()


def test_it_works_mounted_under_a_host_with_its_own_login(visit, store):
    pause = Pause()
    app = App(painter(pause), store=store, identify=lambda request: request.cookies.get("who"))
    with hosted(app, "/c/help") as url:
        reader = visit(url)
        reader.sees("Disconnected. Sign in to go on.")
        expect(reader.page.get_by_role("dialog")).to_have_count(0)
        reader.page.context.add_cookies([{"name": "who", "value": "ada", "url": f"{url}/"}])
        expect(reader.page.locator("#user")).to_have_text("ada")
        assert_works(reader, pause, f"{url}/")


def test_behind_nginx_a_token_becomes_a_cookie_and_users_are_kept_apart(
    visit, serve, store, tmp_path
):
    pause, (ada, bo) = Pause(), (add_token(store, name) for name in ("ada", "bo"))
    with nginx(serve(painter(pause)), tmp_path, "/chat/") as url:
        reader = visit(url, ignore_https_errors=True)
        sign_in(reader, "wrong")
        expect(reader.page.get_by_role("dialog")).to_contain_text("That token is unknown")
        sign_in(reader, ada)
        expect(reader.page.locator("#user span")).to_have_text("ada")
        assert [cookie["httpOnly"] for cookie in reader.page.context.cookies()] == [True]
        assert_works(reader, pause, url)

        other = visit(reader.page.url, locale="en-GB", ignore_https_errors=True)
        sign_in(other, bo)
        other.sees("Ready")
        expect(other.page.locator("#conversations")).to_have_text("No conversations yet.")
        expect(other.turns).to_have_count(0)
        other.button("Sign out").click()
        expect(other.page.get_by_label("Token")).to_be_visible()

        inkset("token", "revoke", "ada", "--store", store)
        expect(reader.page.get_by_label("Token")).to_be_visible()
        expect(reader.turns).to_have_count(0)


def test_the_web_command_serves_the_page_and_the_browser_calls_the_backend(
    visit, serve, monkeypatch
):
    pause, port = Pause(), free_port()
    monkeypatch.setenv("INKSET_ORIGINS", f"https://example.org, http://localhost:{port}")
    backend = serve(painter(pause))
    refused = inkset("web", "--url", backend, "--port", 0)
    assert refused.returncode == 1
    assert b"INKSET_ORIGINS=http://localhost:" in refused.stderr

    server = Server("--url", backend, command="web")
    server.port = port
    with server:
        assert fetch(server.url, "GET", "/api/health").status == 404
        assert_works(visit(server.url), pause, f"{server.url}/")


def test_the_web_command_can_run_a_backend_of_its_own(visit, store):
    with Server("--app", "tests.support.slow_app:app", "--store", store, command="web") as server:
        expect(visit(server.url).ask("hi")).to_have_text("None []")
        server.kill(signal.SIGINT)
        assert "Traceback" not in server.log


def test_a_tab_over_the_limit_of_streams_says_so_and_gets_in_when_there_is_room(chat, visit):
    first = chat(Script(), limits=Limits(streams=1))
    first.sees("Ready")
    second = visit(first.page.url)
    expect(second.status).to_contain_text("the most allowed")
    first.page.close()
    second.sees("Ready")


def test_an_address_with_no_conversation_id_in_it_says_so(visit, serve):
    reader = visit(serve(Script()) + "/c/nonsense")
    reader.sees("Disconnected. A conversation id is 32 hex digits, not 'nonsense'.")
    reader.button("New conversation").click()
    reader.sees("Ready")


def socket_of(url):
    return f"{url.replace('http', 'ws')}/page/socket/{new_id()}"


def test_the_socket_refuses_a_page_of_another_site(serve, caplog):
    with pytest.raises(InvalidStatus, match="403"):
        connect(socket_of(serve(Script())), origin="http://elsewhere.example")
    assert caplog.text == ""


def test_the_socket_explains_a_bad_action_and_goes_on(serve):
    actions = [
        "{",
        '{"do": "dance"}',
        '{"do": "retry", "turn": "x"}',
        '{"do": "say", "value": "hi", "files": ["never sent"]}',
        '{"do": "say", "value": "hi"}',
    ]
    problems = []
    with connect(socket_of(serve(Script()))) as socket:
        for action in actions:
            socket.send(action)
        while len(problems) < len(actions):
            problems += [patch[1] for patch in json.loads(socket.recv()) if patch[0] == "reply"]
    starts = ["The action", "The action", "That turn ", "An attachm", ""]
    assert [problem[:10] for problem in problems] == starts


def test_an_app_can_do_without_a_page_and_no_other_file_is_served(serve):
    assert fetch(serve(Script(), page=None), "GET", "/").status == 404
    url = serve(Script())
    for path in ("/page/page.html", "/page/..%2fsite.py", "/page/none.js"):
        assert fetch(url, "GET", path).status == 404
    tag = fetch(url, "GET", "/page/main.js").getheader("etag")
    assert fetch(url, "GET", "/page/main.js", headers={"If-None-Match": tag}).status == 304
