"""Each conversation belongs to one user, and to anyone else it does not exist."""

import base64
import re
import threading
from contextlib import closing

import pytest
from starlette.routing import WebSocketRoute
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from inkset import App, Client, InksetError, Session
from inkset.server.serving import in_background
from tests.support.agents import Script
from tests.support.chats import begin, fetch
from tests.support.processes import Server, add_token, inkset
from tests.support.waiting import PATIENCE, until, wait_until

CONVERSATION, TURN, SECRET = "c" * 32, "d" * 32, "zanzibar"
AT = f"/api/conversations/{CONVERSATION}"
MESSAGE = {"id": "m", "role": "user", "content": "hi", "parts": [{"type": "text", "text": "hi"}]}
# What any route asks for, so that the walk needs to know nothing of a new one.
BODY = {
    "text": "hi",
    "title": "hi",
    "call_id": "a",
    "approved": True,
    "token": "none",
    "sessionId": CONVERSATION,
    "message": "hi",
    "messages": [MESSAGE],
    "threadId": CONVERSATION,
    "runId": "r",
    "id": CONVERSATION,
    "trigger": "submit-message",
}
OPEN_TO_ALL = {"/", "/c/{conversation}", "/api/health", "/api/openapi.json", "/api/session"}
OPEN_TO_ALL |= {"/page/preview", "/page/{name}.{extension}"}


def as_user(name):
    return {"X-User": name} if name else {}


async def tattler(request):
    yield repr((request.text, [turn.prompt.text for turn in request.history], request.state))
    request.save(request.text)


def what_comes_first(url, route, method, path, user):
    """The status, and the body or the start of a stream that does not end."""
    if isinstance(route, WebSocketRoute):
        try:
            with connect("ws" + url[4:] + path, additional_headers=as_user(user)) as socket:
                return 101, socket.recv()
        except InvalidStatus as refusal:
            return refusal.response.status_code, ""
    body = BODY if method in ("POST", "PUT", "PATCH") else None
    with closing(begin(url, method, path, body, as_user(user))) as connection:
        response = connection.getresponse()
        data = response.read1() if "/events" in path else response.read()
        return response.status, data.decode(errors="replace")


def test_no_route_shows_or_changes_another_users_conversation(each_store):
    app = App(
        tattler, store=each_store, identify=lambda c: c.headers.get("x-user"), ai_sdk_resume=True
    )
    with in_background(app) as url:

        def adas():
            return fetch(url, "GET", AT, headers=as_user("ada")).json()

        file = {"name": "a.txt", "data": base64.b64encode(SECRET.encode()).decode()}
        prompt = {"text": SECRET, "attachments": [file]}
        sent = fetch(url, "PUT", f"{AT}/turns/{TURN}", prompt, as_user("ada")).json()
        wait_until(lambda: adas()["turns"][0]["state"] == "completed")
        before, file = adas(), sent["prompt"]["parts"][1]["attributes"]["file"]
        ids = {"conversation": CONVERSATION, "chat": CONVERSATION, "turn": TURN, "file": file}

        ids |= {"name": "main", "extension": "js"}

        shown_to_ada = set()
        for number, route in enumerate(app.router.routes):
            path = re.sub(r"\{(\w+)[^}]*}", lambda m: ids[m[1]], route.path)
            path += "?q=zanz"
            for method in sorted(getattr(route, "methods", {"GET"}) - {"HEAD"}):
                status, text = what_comes_first(url, route, method, path, None)
                assert SECRET not in text
                if route.path not in OPEN_TO_ALL:
                    assert status == 401, route
                status, text = what_comes_first(url, route, method, path, f"user {number}")
                assert SECRET not in text, route
                assert status < 400 or status == 404 or route.path == "/api/session", (route, text)
                if (
                    method == "GET"
                    and SECRET in what_comes_first(url, route, method, path, "ada")[1]
                ):
                    shown_to_ada.add(route.path.rpartition("/")[2])
        assert adas() == before
    assert shown_to_ada >= {
        "conversations",
        "{conversation}",
        "events",
        "export",
        "{file}",
        "{turn}",
    }


async def test_a_token_is_stored_hashed_and_revoking_it_ends_its_streams(serve, store, tmp_path):
    ada, bob = add_token(store, "ada"), add_token(store, "bob")
    assert not any(
        ada.encode() in path.read_bytes() for path in tmp_path.glob("store/*.db*") if path.is_file()
    )
    url = serve(Script())
    assert fetch(url, "GET", "/api/conversations").status == 401
    async with Client(url, token=ada) as client, Session(client) as session:
        await session.settled((await session.send("hi")).id)
        async with Client(url, token=bob) as other:
            assert (await other.conversations()).conversations == []
            assert (await other.conversations("h")).conversations == []
            assert len((await client.conversations("h")).conversations) == 1
        assert inkset("token", "revoke", "ada", "--store", store).returncode == 0
        await until(lambda: session.link == "refused")
        assert session.problem.code == "unidentified"
    assert inkset("token", "list", "--store", store).stdout.split()[2:] == [b"bob"]
    async with Client(url, token=add_token(store, "ada")) as client:
        assert [each.title for each in (await client.conversations()).conversations] == ["hi"]


async def test_the_first_token_closes_a_running_backend_and_can_adopt_its_past(serve, store):
    url = serve(Script())
    async with Client(url) as client:
        await client.ask("before")
        token = add_token(store, "ada", "--adopt")
        await until(lambda: fetch(url, "GET", "/api/conversations").status == 401)
        with pytest.raises(InksetError, match="INKSET_TOKEN"):
            await client.ask("after")
    async with Client(url, token=token) as client:
        assert [each.title for each in (await client.conversations()).conversations] == ["before"]


def test_a_token_is_traded_for_a_cookie_that_scripts_cannot_read(serve, store):
    token = add_token(store, "ada")
    url = serve(Script())
    assert fetch(url, "POST", "/api/session", {"token": token + "x"}).status == 401
    behind_tls = {"Host": "chat.example", "Origin": "https://chat.example"}
    cookie = fetch(url, "POST", "/api/session", {"token": token}, behind_tls).getheader(
        "set-cookie"
    )
    pair, *flags = cookie.split("; ")
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(flags)
    assert fetch(url, "GET", "/api/conversations", headers={"Cookie": pair}).status == 200
    foreign = {"Cookie": pair, "Origin": "https://other.example"}
    assert fetch(url, "GET", "/api/conversations", headers=foreign).status == 403


def test_listening_beyond_loopback_is_refused_until_there_are_users(store):
    options = ("--host", "0.0.0.0", "--store", store, "--model", "openai:any")
    options += ("--base-url", "http://127.0.0.1:1/v1")
    refused = inkset("serve", *options, "--port", "0")
    assert refused.returncode == 1
    assert b"`inkset token add NAME` and the server's --app or --store" in refused.stderr
    add_token(store, "ada")
    with Server(*options) as server:
        reply = fetch(server.url, "GET", "/api/conversations")
        assert reply.json()["error"]["code"] == "unidentified"


def test_a_login_that_blocks_holds_up_nobody_else(serve):
    asked, answered = threading.Event(), threading.Event()

    def identify(connection):
        if connection.headers["x-user"] == "slow":
            asked.set()
            answered.wait(2 * PATIENCE)
        return connection.headers["x-user"]

    url = serve(Script(), identify=identify)
    with closing(begin(url, "GET", "/api/conversations", None, as_user("slow"))) as slow:
        assert asked.wait(PATIENCE)
        assert fetch(url, "GET", "/api/conversations", None, as_user("ada")).status == 200
        answered.set()
        assert slow.getresponse().status == 200


@pytest.mark.parametrize("command", [["list"], ["revoke", "ada"]])
def test_a_mistyped_store_is_named_and_not_made(command, tmp_path):
    done = inkset("token", *command, "--store", tmp_path / "typo.db", text=True)
    assert f"There is no store at {tmp_path}/typo.db" in done.stderr
    assert list(tmp_path.glob("typo*")) == []
