import asyncio
import json
from contextlib import closing

import pytest

from inkset import (
    Assistant,
    InksetError,
    Limits,
    PartStarted,
    ReasoningDelta,
    TextDelta,
    ToolResult,
    Usage,
    new_id,
)
from inkset.conversation.tick import TICK_SECONDS
from inkset.testing import Cut, Pause, ScriptedModel
from tests.support.agents import Script, asker, call
from tests.support.chats import begin, fetch
from tests.support.waiting import wait_until

ROUTES = ["/discussion", "/discussion/flux"]
ID = new_id()


def ask(url, route, message):
    return fetch(url, "POST", route, {"sessionId": ID, "message": message})


def begin_asking(url, route, message):
    return closing(begin(url, "POST", route, {"sessionId": ID, "message": message}))


def frames(body):
    return [json.loads(line) for line in body.split(b"\n")[:-1]]


def turns(url):
    return fetch(url, "GET", f"/api/conversations/{ID}").json()["turns"]


def test_both_routes_carry_the_exact_text_and_nothing_else(serve):
    steps = [
        ReasoningDelta("secret"),
        " a\n",
        "\t",
        Usage(1, 2),
        *call("c"),
        ToolResult("c", "x"),
        "é ",
    ]
    url = serve(Script(go=steps))
    assert ask(url, "/discussion", "go").json() == {"message": " a\n\t\n\né "}
    streamed = ask(url, "/discussion/flux", "go")
    assert streamed.headers["content-type"] == "application/x-ndjson; charset=utf-8"
    assert streamed.headers["cache-control"] == "no-store"
    *texts, last = frames(streamed.body)
    assert {frame["type"] for frame in texts} == {"text"}
    assert "".join(frame["text"] for frame in texts) == " a\n\t\n\né "
    assert last == {"type": "completed", "text": None}
    assert [turn["state"] for turn in turns(url)] == ["completed"] * 2


def test_an_id_in_either_case_is_one_conversation(serve):
    agent = Script()
    url = serve(agent)
    fetch(url, "POST", "/discussion", {"sessionId": ID.upper(), "message": "é" * 4096})
    ask(url, "/discussion", "two")
    assert len(agent.history) == 1


@pytest.mark.parametrize("route", ROUTES)
def test_bad_input_is_refused_with_its_cause(serve, route):
    agent = Script()
    url = serve(agent)
    for body, status, cause in [
        ({"sessionId": ID[1:], "message": "x"}, 400, "32 hex"),
        ({"sessionId": ID + "\n", "message": "x"}, 400, "32 hex"),
        ({"sessionId": ID}, 400, "message"),
        ({"sessionId": ID, "message": " \n"}, 400, "blank"),
        ({"sessionId": ID, "message": ""}, 400, "length"),
        ({"sessionId": ID, "message": "x" * 4097}, 400, "4096"),
        ({"sessionId": ID, "message": "\ud83d"}, 400, "JSON"),
        ({"sessionId": ID, "message": 7}, 400, "str"),
        (b'{"message": "\xff"}', 400, "UTF-8"),
        (b'{"x":' + b"[" * 30_000, 400, "nested|JSON"),
        ({"sessionId": ID, "message": "x", "pad": "x" * 32_768}, 413, "32,768"),
    ]:
        response = fetch(url, "POST", route, body)
        assert response.status == status, body
        assert any(word in response.json()["error"]["message"] for word in cause.split("|"))
    assert not agent.requests


@pytest.mark.parametrize("route", ROUTES)
def test_a_failure_before_any_text_is_502(serve, route):
    url = serve(Script(bad=[ReasoningDelta("hm"), InksetError("too_large", "No room.")]))
    response = ask(url, route, "bad")
    assert (response.status, response.json()["error"]["message"]) == (502, "No room.")


def test_a_cut_provider_stream_is_an_error_frame_and_never_completed(serve):
    with ScriptedModel(["so far", Cut()]) as model:
        url = serve(Assistant("openai:scripted", base_url=model.url))
        assert [frame["type"] for frame in frames(ask(url, ROUTES[1], "hi").body)] == [
            "text",
            "error",
        ]
        assert ask(url, ROUTES[0], "hi").status == 502


def test_a_busy_conversation_is_409_and_a_stop_from_elsewhere_is_a_failure(serve):
    url = serve(Script(slow=["so far", Pause()]))
    with begin_asking(url, ROUTES[1], "slow") as connection:
        response = connection.getresponse()
        assert [ask(url, route, "more").status for route in ROUTES] == [409, 409]
        [turn] = turns(url)
        fetch(url, "POST", f"/api/conversations/{ID}/turns/{turn['id']}/stop")
        assert [frame["type"] for frame in frames(response.read())] == ["text", "error"]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("before", [[], ["so far"]])
def test_leaving_cancels_a_silent_provider_and_admits_the_next_at_once(serve, route, before):
    pause = Pause()
    with ScriptedModel([*before, pause], "fresh") as model:
        url = serve(Assistant("openai:scripted", base_url=model.url))
        with begin_asking(url, route, "slow"):
            pause.reached.wait()
        assert ask(url, ROUTES[0], "next").json() == {"message": "fresh"}
        model.requests[0].closed.wait()
        assert [message["content"] for message in model.requests[1].messages] == ["next"]
        assert [turn["state"] for turn in turns(url)] == ["canceled", "completed"]


def test_leaving_after_the_final_commit_undoes_nothing(serve):
    # An answer too large for the socket, so that its reader is still there when it is saved.
    url = serve(Script(big=["x" * 1_000_000] * 15))
    with begin_asking(url, ROUTES[1], "big") as connection:
        assert connection.getresponse().status == 200
        wait_until(lambda: turns(url)[0]["state"] == "completed")
    ask(url, ROUTES[0], "next")
    assert [turn["state"] for turn in turns(url)] == ["completed", "completed"]


def test_it_has_a_deadline_of_its_own(serve):
    url = serve(Script(slow=[Pause()]), limits=Limits(discussion_seconds=0.2))
    response = ask(url, ROUTES[0], "slow")
    assert (response.status, response.json()["error"]["code"]) == (502, "deadline")


def test_an_approval_is_declined(serve):
    assert ask(serve(asker), ROUTES[0], "a").json() == {"message": "a:False"}


def test_text_for_a_part_that_had_closed_is_not_lost(serve):
    async def late(request):
        yield PartStarted("text", "a", text="one", streaming=False)
        await asyncio.sleep(2 * TICK_SECONDS)  # so that it is a commit of its own
        yield TextDelta(" two", "a")

    reply = fetch(serve(late), "POST", "/discussion", {"sessionId": "a" * 32, "message": "hi"})
    assert reply.json() == {"message": "one two"}
