"""An `App` inside a FastAPI or Starlette application, on a stock uvicorn."""

import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn
from fastapi import FastAPI
from playwright.async_api import async_playwright, expect
from starlette.applications import Starlette
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import PlainTextResponse

from inkset import App, TextDelta, new_id
from inkset.server.serving import listen, url_of
from inkset.testing import Pause
from tests.node.backends import PNG, rich
from tests.node.clients import node_client
from tests.support.agents import Script
from tests.support.chats import chat_at, fetch
from tests.support.needs import ROOT, program
from tests.support.waiting import PATIENCE, until, wait_until

PATH = "/tools/chat"


@contextmanager
def serving(host):
    server = uvicorn.Server(uvicorn.Config(host, log_config=None))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            wait_until(lambda: server.started)
            yield url_of(listener)
        finally:
            server.should_exit = True
            thread.join()


async def log_in(request, call_next):
    request.state.name = request.headers.get("x-name")
    return await call_next(request)


@pytest.fixture(params=[FastAPI, Starlette])
def mount(request, store):
    """`mount(agent)` gives the URL of a host that has a route and middleware of its own."""

    def mount(agent, path=PATH, started=True, **options):
        app = App(agent, store=store, **options)
        host = request.param(lifespan=app.lifespan if started else None)
        host.add_route("/own", lambda request: PlainTextResponse("The host's"))
        host.add_exception_handler(404, lambda *_: PlainTextResponse("The host's 404", 404))
        host.add_middleware(BaseHTTPMiddleware, dispatch=log_in)
        host.add_middleware(GZipMiddleware)
        host.mount(path, app)
        return stack.enter_context(serving(host))

    with ExitStack() as stack:
        yield mount


@pytest.mark.parametrize("path", [PATH, ""])
async def test_an_answer_streams_through_the_hosts_middleware_and_can_be_stopped(mount, path):
    url = mount(Script(long=["Half", Pause()]), path)
    async with chat_at(url + path) as chat:
        async for event in chat.backend.stream("long", chat.id):
            if isinstance(event, TextDelta):
                await chat.stop((await chat.backend.snapshot(chat.id)).turns[0])
        assert (await chat.ask("Hi")).answer.text == "echo Hi"
        assert await chat.states() == ["stopped", "completed"]
    assert fetch(url, "GET", "/own").body == b"The host's"


def test_frames_are_not_held_back_and_leaving_cancels(mount):
    agent = Script(long=["Half", Pause()])
    question = {"sessionId": new_id(), "message": "long"}
    url = f"{mount(agent)}{PATH}/discussion/flux"
    with httpx.stream("POST", url, json=question, timeout=PATIENCE) as response:
        assert next(response.iter_lines()) == '{"type":"text","text":"Half"}'
    wait_until(lambda: agent.finished)


def test_the_guards_hold_under_the_path_and_leave_the_hosts_routes_alone(mount):
    url = mount(agent := Script())
    question = {"sessionId": new_id(), "message": "Hi"}
    for headers, status in [
        ({"Host": "example.com"}, 403),
        ({"Origin": "https://example.com"}, 403),
        ({"X-Forwarded-For": "127.0.0.1"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ]:
        assert fetch(url, "POST", f"{PATH}/discussion", question, headers).status == status
        assert fetch(url, "GET", f"{PATH}/", None, headers).status == (
            403 if status == 403 else 200
        )
        assert fetch(url, "GET", "/own", None, headers).status == 200
    assert agent.requests == []
    assert fetch(url, "GET", f"{PATH}/api/nothing").json()["error"]["code"] == "not_found"
    assert fetch(url, "POST", f"{PATH}/discussion", question, {"Origin": url}).status == 200


def test_the_hosts_login_keeps_its_users_apart(mount):
    url = mount(agent := Script(), identify=lambda connection: connection.state.name)
    question = {"sessionId": (id := new_id()), "message": "Hi"}
    ada = {"X-Name": "ada", "Host": "example.com", "X-Forwarded-For": "127.0.0.1"}
    assert fetch(url, "POST", f"{PATH}/discussion", question).status == 401
    assert fetch(url, "POST", f"{PATH}/discussion", question, ada).status == 200
    assert [request.user for request in agent.requests] == ["ada"]
    saved = f"{PATH}/api/conversations/{id}"
    assert [fetch(url, "GET", saved, None, {"X-Name": n}).status for n in ("ada", "bob")] == [
        200,
        404,
    ]


def test_the_urls_that_it_gives_out_are_under_its_path(mount):
    url = mount(rich)
    assert fetch(url, "GET", f"{PATH}/api/openapi.json").json()["servers"] == [{"url": PATH}]
    with node_client("ai-sdk.mjs", "ai6") as client:
        client.open(url=f"{url}{PATH}/ai-sdk", id="chat")
        parts = client.run(text="Hi")["messages"][-1]["parts"]
    assert [httpx.get(part["url"]).content for part in parts if part["type"] == "file"] == [PNG]


async def test_the_page_works_under_the_path_with_the_hosts_cookie(mount):
    url = mount(rich, identify=lambda connection: connection.cookies.get("name"))
    chromium, fetched = program("chromium", "chromium-browser", "google-chrome"), {}
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=chromium) as browser,
    ):
        page = await browser.new_page()
        await page.context.add_cookies([{"name": "name", "value": "ada", "url": url}])
        await page.goto(url + PATH)  # the host adds the slash
        page.on("response", lambda response: fetched.update({response.url: response.status}))
        await page.get_by_role("textbox", name="Message").fill("Hi")
        await page.get_by_role("button", name="Send", exact=True).click()
        await page.wait_for_url(f"{url}{PATH}/c/*")
        await page.reload()
        await expect(page.locator("#turns")).to_contain_text("print(1)", timeout=PATIENCE * 1000)
        await until(lambda: any("/files/" in address for address in fetched))
    assert all(address.startswith(f"{url}{PATH}/") for address in fetched)
    assert set(fetched.values()) <= {200, 304}


def test_an_app_that_was_never_started_says_how_to_start_it(mount):
    refusal = fetch(mount(Script(), started=False), "GET", f"{PATH}/api/health")
    assert "lifespan=app.lifespan" in refusal.json()["error"]["message"]


HOST = """
from fastapi import FastAPI
from tests.support.slow_app import app

host = FastAPI(lifespan=app.lifespan)
host.mount("/chat", app)
"""


async def test_an_open_stream_does_not_keep_the_host_from_shutting_down(
    tmp_path, store, monkeypatch
):
    (tmp_path / "host.py").write_text(HOST)
    monkeypatch.setenv("INKSET_STORE", store)
    with listen("127.0.0.1", 0) as listener:
        options = ["--app-dir", tmp_path, "--fd", str(listener.fileno()), "--log-level", "error"]
        command = [sys.executable, "-m", "uvicorn", "host:host", *options]
        with subprocess.Popen(command, cwd=ROOT, pass_fds=[listener.fileno()]) as process:  # noqa: ASYNC220
            try:
                async with chat_at(f"{url_of(listener)}/chat") as chat:
                    told = False
                    async for event in chat.backend.stream("count", chat.id):
                        if isinstance(event, TextDelta) and not told:
                            told = True
                            process.terminate()
                    process.wait(PATIENCE)
            finally:
                process.kill()
    assert (event.state, event.error.code) == ("failed", "shutting_down")
