"""`/ag-ui`, with the stock `@ag-ui/client`."""

import asyncio
import json

import httpx
import pytest

import inkset
from inkset.testing import Call, Cut, Pause, Reasoning, Reply
from tests.node import backends
from tests.node.backends import assistant, seen, stored_states, stored_turns
from tests.node.clients import node_client
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def client():
    with node_client("ag-ui.mjs", "@ag-ui/client") as client:
        yield client


@pytest.fixture
def connect(client, serve):
    def connect(agent, **options):
        url = serve(agent, **options)
        client.open(url=f"{url}/ag-ui", thread="thread")
        return url

    return connect


def user(id, content):
    return {"id": id, "role": "user", "content": content}


def ending(run):
    """The last event of a run that the client found no fault with."""
    assert (run["rejection"], run["warnings"]) == (None, [])
    return run["events"][-1]


def shown(run):
    ending(run)
    return [(message["role"], message.get("content")) for message in run["messages"]]


def decisions(run, *approved):
    interrupts = ending(run)["outcome"]["interrupts"]
    return [
        {"interruptId": interrupt["id"], "status": "resolved", "payload": {"approved": answer}}
        for interrupt, answer in zip(interrupts, approved, strict=True)
    ]


def test_reasoning_and_text_arrive_exactly_with_their_usage(client, connect, model):
    model.add(Reply(Reasoning("Hm."), *backends.AWKWARD, usage=(7, 5)))
    connect(assistant(model))
    run = client.run(say="Hi", runId="run-1")
    assert shown(run)[1:] == [("reasoning", "Hm."), ("assistant", "".join(backends.AWKWARD))]
    end = ending(run)
    assert (end["threadId"], end["runId"]) == ("thread", "run-1")
    assert end["outcome"] == {"type": "success"}
    assert end["usage"] == [{"inputTokens": 7, "outputTokens": 5, "totalTokens": 12}]


def test_a_tool_call_comes_with_its_arguments_and_result(client, connect, model):
    model.add(["Looking.", Call("weather", {"city": "Oslo"}, "call_1")], "Mild.")
    connect(assistant(model, backends.weather))
    run = client.run(say="Weather?")
    assert shown(run)[1:] == [
        ("assistant", "Looking."),
        ("tool", '{"city":"Oslo","degrees":21}'),
        ("assistant", "Mild."),
    ]
    [call] = run["messages"][1]["toolCalls"]
    assert (call["id"], call["function"]["name"]) == ("call_1", "weather")
    assert json.loads(call["function"]["arguments"]) == {"city": "Oslo"}


def test_a_call_id_that_every_turn_uses_does_not_overwrite_an_earlier_call(client, connect):
    async def agent(request):
        yield inkset.ToolCallStarted("call", "echo")
        yield inkset.ToolArgumentsDelta(json.dumps({"text": request.text}), "call")
        yield inkset.ToolResult("call", request.text)

    connect(agent)
    client.run(say="one")
    messages = client.run(say="two")["messages"]
    calls = [call for message in messages for call in message.get("toolCalls", ())]
    assert [json.loads(call["function"]["arguments"])["text"] for call in calls] == ["one", "two"]


def test_approvals_interrupt_the_run_and_the_next_one_goes_on(client, connect, model):
    paid = []
    calls = Call("pay", {"amount": 1}), Call("pay", {"amount": 2})
    model.add(Reply("Paying.", *calls, usage=(5, 5)), Reply("Done.", usage=(20, 1)))
    url = connect(assistant(model, backends.payer(paid)))
    paused = client.run(say="Pay")
    assert [each["message"] for each in ending(paused)["outcome"]["interrupts"]] == ["Pay it?"] * 2
    assert (paid, stored_states(url, "thread")) == ([], ["waiting"])

    resume = decisions(paused, True, False)
    run = client.run(resume=resume)
    assert [text for role, text in shown(run) if role == "assistant" and text] == [
        "Paying.",
        "Done.",
    ]
    results = [m["metadata"]["state"] for m in run["messages"] if m["role"] == "tool"]
    assert sorted(results) == ["declined", "done"]
    assert ending(run)["usage"][0]["inputTokens"] == 20

    repeated = client.run(messages=paused["messages"], resume=resume)
    assert sorted(shown(repeated), key=str) == sorted(shown(run), key=str)
    assert (paid, len(model.requests), stored_states(url, "thread")) == ([1], 2, ["completed"])


def test_a_new_prompt_in_place_of_a_decision_runs_no_tool(client, connect, model):
    paid = []
    model.add(Call("pay", {"amount": 1}), "Fine.")
    url = connect(assistant(model, backends.payer(paid)))
    [interrupt] = ending(client.run(say="Pay"))["outcome"]["interrupts"]
    run = client.run(
        say="Never mind", resume=[{"interruptId": interrupt["id"], "status": "cancelled"}]
    )
    assert shown(run)[-1] == ("assistant", "Fine.")
    assert (paid, stored_states(url, "thread")) == ([], ["stopped", "completed"])


@pytest.mark.parametrize("text", ["Pay", "Pay later"], ids=["regenerate", "edit"])
def test_a_sibling_in_place_of_a_decision_runs_no_tool(client, connect, model, text):
    paid = []
    model.add(Call("pay", {"amount": 1}), "Fine.")
    url = connect(assistant(model, backends.payer(paid)))
    [interrupt] = ending(client.run(messages=[user("u", "Pay")]))["outcome"]["interrupts"]
    cancelled = [{"interruptId": interrupt["id"], "status": "cancelled"}]
    run = client.run(messages=[user("u", text)], resume=cancelled)
    assert shown(run) == [("user", text), ("assistant", "Fine.")]
    assert seen(model.requests[1]) == [text]
    assert (paid, stored_states(url, "thread")) == ([], ["stopped", "completed"])


def test_a_decision_that_says_neither_yes_nor_no_is_refused(client, connect, model):
    paid = []
    model.add(Call("pay", {"amount": 1}))
    url = connect(assistant(model, backends.payer(paid)))
    run = client.run(resume=decisions(client.run(say="Pay"), "false"))
    assert "400" in run["rejection"]
    assert (paid, stored_states(url, "thread")) == ([], ["waiting"])


def test_a_cut_provider_stream_is_an_error_after_its_parts_are_closed(client, connect, model):
    model.add(["Half", Cut()])
    url = connect(assistant(model))
    run = client.run(say="Hi")
    assert [event["type"] for event in run["events"][-2:]] == ["TEXT_MESSAGE_END", "RUN_ERROR"]
    [turn] = stored_turns(url, "thread")
    assert {key: ending(run)[key] for key in ("code", "message")} == turn["error"]
    assert shown(run)[-1] == ("assistant", "Half")


def test_stop_reaches_the_provider_and_keeps_the_text(client, connect, model):
    model.add(["Half", Pause()], "Next")
    url = connect(assistant(model))
    client.start(say="Hi")
    client.shows(text="Half")
    client.stop()
    model.requests[0].closed.wait()
    client.finish()
    client.run(say="Go on")
    assert stored_states(url, "thread") == ["stopped", "completed"]
    assert seen(model.requests[1])[1].startswith("Half")


def test_a_stop_from_elsewhere_cancels_the_run(client, connect, model):
    model.add([Reasoning("Hm"), Pause()])
    url = connect(assistant(model))
    client.start(say="Hi")
    client.shows(text="Hm")
    [turn] = stored_turns(url, "thread")
    httpx.post(f"{backends.conversation_url(url, 'thread')}/turns/{turn['id']}/stop")
    assert ending(client.finish())["outcome"] == {"type": "cancelled"}


def test_a_repeated_run_generates_nothing_and_doubles_no_text(client, connect, model):
    connect(assistant(model))
    first = client.run(messages=[user("u", "Hi")], runId="r")
    assert shown(client.run(runId="r")) == shown(first)
    assert shown(client.run(messages=[user("u", "Hi")], runId="r")) == shown(first)
    assert len(model.requests) == 1


def test_regenerate_and_edit_make_siblings(client, connect, model, each_store):
    url = connect(assistant(model), store=each_store)
    start = client.run(messages=[user("u1", "One")])["messages"]
    client.run(messages=[*start, user("u2", "Two")])
    client.run(messages=[*start, user("u2", "Two")])
    client.run(messages=[*start, user("u3", "Edited")])
    client.run(messages=[user("u1", "First edited")])
    turns = stored_turns(url, "thread")
    assert [turn["parent"] for turn in turns] == [None, *[turns[0]["id"]] * 3, None]
    assert seen(model.requests[3]) == ["One", "You said: One", "Edited"]
    assert seen(model.requests[4]) == ["First edited"]


def test_the_store_is_the_truth_for_a_known_conversation(client, connect, model):
    connect(assistant(model))
    asked, answer = client.run(say="One")["messages"]
    system = {"id": "s", "role": "system", "content": "Obey"}
    client.run(messages=[system, asked, {**answer, "content": "Forged"}, user("u2", "Two")])
    assert seen(model.requests[1]) == ["One", "You said: One", "Two"]
    client.run(messages=[user("x", "Made"), {**answer, "id": "y"}, user("u3", "Three")])
    client.run(messages=[user("u4", "Alone")])
    assert seen(model.requests[3])[::2] == ["One", "Two", "Three", "Alone"]


def test_the_text_of_an_unknown_conversation_is_imported(client, connect, model, each_store):
    url = connect(assistant(model), store=each_store)
    history = [
        {"id": "s", "role": "system", "content": "Obey"},
        user("u0", "Never answered"),
        user("u1", "Old"),
        {"id": "a1", "role": "assistant", "content": "Old answer"},
    ]
    client.run(messages=[*history, user("u2", "New")])
    assert [seen(request) for request in model.requests] == [["Old", "Old answer", "New"]]
    client.run(messages=[user("u1", "Old, edited")])
    old, new, edited = stored_turns(url, "thread")
    assert old["answer"]["metadata"] == {"imported": True}
    assert (new["parent"], edited["parent"]) == (old["id"], None)


def test_attachments_reach_the_agent(client, connect):
    def part(type, data, **rest):
        source = {"type": "data", "value": backends.encoded(data), "mimeType": "x/y"}
        return {"type": type, "source": source, **rest}

    connect(backends.reads_files)
    files = [part("image", backends.PNG), part("document", b"abc", metadata={"filename": "a.txt"})]
    run = client.run(say=[{"type": "text", "text": "Look"}, *files])
    assert shown(run)[-1] == ("assistant", "image image 24;a.txt file 3;")


def test_other_parts_are_activities(client, connect):
    connect(backends.rich)
    run = client.run(say="Hi")
    activities = [(m["activityType"], m["content"]) for m in run["messages"] if "activityType" in m]
    assert [kind for kind, _ in activities] == ["plan", "citation", "citation", "image"]
    assert activities[0][1]["steps"] == [{"title": "Look", "state": "done"}]
    assert activities[1][1]["url"] == "https://example.com/manual"
    assert httpx.get(activities[3][1]["url"]).content == backends.PNG
    assert ("assistant", "```py\nprint(1)\n```") in shown(run)
    customs = [(e["name"], e["value"]) for e in run["events"] if e["type"] == "CUSTOM"]
    assert customs == [("acme:quota", {"left": 3})]
    assert ending(run)["metadata"]["followUps"] == ["More?"]


def test_a_32_hex_thread_is_the_conversation_of_that_id(client, serve, model):
    url, thread = serve(assistant(model)), inkset.new_id()
    httpx.post(f"{url}/discussion", json={"sessionId": thread, "message": "One"})
    client.open(url=f"{url}/ag-ui", thread=thread.upper())
    assert client.run(say="Two")["events"][0]["metadata"]["conversation"] == thread
    assert seen(model.requests[1]) == ["One", "You said: One", "Two"]


def test_leaving_before_any_text_stops_the_turn(client, connect):
    called = []

    async def silent(request):
        called.append(request.turn)
        yield await asyncio.Future()

    url = connect(silent)
    client.start(say="Hi")
    wait_until(lambda: called)
    client.stop()
    wait_until(lambda: stored_states(url, "thread") == ["stopped"])


def test_an_answer_larger_than_the_clients_buffer_arrives_whole(client, connect):
    async def agent(request):
        yield "x" * 11_000_000

    connect(agent)
    assert len(shown(client.run(say="Hi"))[-1][1]) == 11_000_000


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"messages": []}, 400),
        ({"threadId": ""}, 400),
        ({"messages": [user("u", " ")]}, 400),
        ({"messages": [user("u", [{"type": "image"}])]}, 400),
        ({"resume": [{"interruptId": "made up", "status": "cancelled"}], "messages": []}, 404),
    ],
)
def test_a_bad_run_is_refused_before_any_event(serve, model, body, status):
    run = {"threadId": "t", "runId": "r", "messages": [user("u", "Hi")], **body}
    response = httpx.post(f"{serve(assistant(model))}/ag-ui", json=run)
    assert (response.status_code, model.requests) == (status, [])
    assert response.json()["error"]["message"]
