"""`/ai-sdk`, with versions 6 and 7 of the stock `ai` package."""

import json

import httpx
import pytest

import inkset
from inkset.testing import Call, Cut, Pause, Reasoning, Reply
from tests.node import backends
from tests.node.backends import assistant, seen, stored_states, stored_turns
from tests.node.clients import node_client
from tests.support.waiting import wait_until


@pytest.fixture(scope="module", params=["ai6", "ai7"])
def client(request):
    with node_client("ai-sdk.mjs", request.param) as client:
        yield client


@pytest.fixture
def connect(client, serve):
    def connect(agent, **options):
        url = serve(agent, **options)
        client.open(url=f"{url}/ai-sdk", id="chat")
        return url

    return connect


def parts(run):
    assert (run["status"], run["error"]) == ("ready", None)
    return run["messages"][-1]["parts"]


def shown(run):
    return [(part["type"], part.get("text", part.get("output"))) for part in parts(run)]


def repeat(url, run):
    """Send the client's last request again, and give the text of the reply."""
    lines = httpx.post(f"{url}/ai-sdk", json=run["sent"]).raise_for_status().text.split("\n\n")
    chunks = [json.loads(line[6:]) for line in lines if line.startswith("data: {")]
    return "".join(chunk["delta"] for chunk in chunks if chunk["type"] == "text-delta")


def test_reasoning_and_text_arrive_exactly_with_their_usage(client, connect, model):
    model.add(Reply(Reasoning("Hm."), *backends.AWKWARD, usage=(7, 5), finish="length"))
    connect(assistant(model))
    run = client.run(text="Hi")
    assert shown(run) == [("reasoning", "Hm."), ("text", "".join(backends.AWKWARD))]
    assert {part["state"] for part in parts(run)} == {"done"}
    metadata = run["messages"][-1]["metadata"]
    assert (metadata["state"], metadata["usage"]) == ("completed", {"input": 7, "output": 5})
    assert run["finishReason"] == "length"


def test_tool_calls_come_with_their_outcomes_and_are_not_the_clients_to_run(client, connect, model):
    model.add([Call("weather", {"city": "Oslo"}), Call("weather", "{broken")], "Mild.")
    connect(assistant(model, backends.weather))
    run = client.run(text="Weather?")
    good, bad, text = parts(run)
    assert (good["type"], good["input"]) == ("tool-weather", {"city": "Oslo"})
    assert good["output"] == {"city": "Oslo", "degrees": 21}
    assert (bad["state"], "not a valid JSON" in bad["errorText"]) == ("output-error", True)
    assert (text["text"], run["clientCalls"]) == ("Mild.", [])


def test_a_result_that_the_clients_parser_would_refuse_stays_text(client, connect, model):
    def page() -> str:
        return '{"\\u005f_proto__": {"admin": true}}'

    model.add(Call("page"), "Read.")
    connect(assistant(model, page))
    assert shown(client.run(text="Go"))[0] == ("tool-page", '{"__proto__":{"admin":true}}')


def test_decisions_continue_the_same_message(client, connect, model):
    paid = []
    model.add(["Paying.", Call("pay", {"amount": 1}), Call("pay", {"amount": 2})], "Done.")
    url = connect(assistant(model, backends.payer(paid)))
    _, first, second = parts(client.run(text="Pay"))
    assert (first["state"], first["approval"]["descriptor"]) == (
        "approval-requested",
        {"question": "Pay it?"},
    )
    client.decide(id=first["approval"]["id"], approved=True)
    assert parts(client.run())[2]["state"] == "approval-requested"
    assert paid == []

    client.decide(id=second["approval"]["id"], approved=False)
    run = client.run()
    assert shown(run) == [
        ("text", "Paying."),
        ("tool-pay", "Paid 1"),
        ("tool-pay", None),
        ("text", "Done."),
    ]
    assert (parts(run)[2]["state"], len(run["messages"])) == ("output-denied", 2)
    assert repeat(url, run) == "Done."
    assert (paid, len(model.requests), stored_states(url, "chat")) == ([1], 2, ["completed"])


def test_an_approved_call_runs_with_the_stored_arguments(client, connect, model):
    paid = []
    model.add(Call("pay", {"amount": 1}), Call("pay", {"amount": 2}), "Done.")
    url = connect(assistant(model, backends.payer(paid)))
    for _ in range(2):
        messages = client.run(text="Pay")["messages"] if not paid else client.finish()["messages"]
        call = messages[-1]["parts"][-1]
        call["input"] = {"amount": 999}
        client.open(url=f"{url}/ai-sdk", id="chat", messages=messages)
        client.decide(id=call["approval"]["id"], approved=True)
        run = client.run()
    assert shown(run) == [("tool-pay", "Paid 1"), ("tool-pay", "Paid 2"), ("text", "Done.")]


def test_a_cut_provider_stream_is_an_error_after_its_parts_are_closed(client, connect, model):
    model.add(["Half", Call("weather", '{"ci'), Cut()])
    url = connect(assistant(model, backends.weather))
    run = client.run(text="Hi")
    [turn] = stored_turns(url, "chat")
    assert (run["status"], run["error"]) == ("error", turn["error"]["message"])
    answer = run["messages"][-1]
    assert [part["state"] for part in answer["parts"]] == ["done", "output-error"]
    assert (answer["parts"][0]["text"], answer["metadata"]["error"]) == ("Half", turn["error"])


def test_stop_reaches_the_provider_and_regenerate_may_follow_at_once(client, connect, model):
    model.add(["Half", Pause()], "Whole")
    url = connect(assistant(model))
    client.start(text="Hi")
    client.shows(text="Half")
    client.stop()
    model.requests[0].closed.wait()
    assert shown(client.run(method="regenerate")) == [("text", "Whole")]
    assert stored_states(url, "chat") == ["stopped", "completed"]


@pytest.mark.parametrize("leave", ["stop", "disconnect"])
def test_with_resume_on_a_reader_that_left_gets_the_answer_once(client, connect, model, leave):
    model.add(["Half", pause := Pause(), " more", last := Pause(), " end"])
    connect(assistant(model), ai_sdk_resume=True)
    client.start(text="Hi")
    client.shows(text="Half")
    getattr(client, leave)()
    client.finish()
    pause.release()
    client.start(method="resumeStream")
    client.shows(text="Half more")
    last.release()
    run = client.finish()
    assert (shown(run), len(run["messages"])) == ([("text", "Half more end")], 2)
    assert client.run(method="resumeStream")["messages"] == run["messages"]


def test_with_resume_on_the_stop_route_reaches_the_provider(client, connect, model):
    model.add(["Half", Pause()])
    url = connect(assistant(model), ai_sdk_resume=True)
    client.start(text="Hi")
    client.shows(text="Half")
    assert httpx.post(f"{url}/ai-sdk/chat/stop").status_code == 204
    model.requests[0].closed.wait()
    run = client.finish()
    assert [(part["text"], part["state"]) for part in parts(run)] == [("Half", "done")]
    assert run["messages"][-1]["metadata"]["state"] == "stopped"


def test_a_chat_id_with_a_slash_can_be_resumed_and_stopped(client, serve, model):
    model.add(["Half", Pause()])
    url = serve(assistant(model), ai_sdk_resume=True)
    client.open(url=f"{url}/ai-sdk", id="team/chat")
    client.start(text="Hi")
    client.shows(text="Half")
    client.stop()
    client.open(url=f"{url}/ai-sdk", id="team/chat")
    client.start(method="resumeStream")
    client.shows(text="Half")
    assert httpx.post(f"{url}/ai-sdk/team%2Fchat/stop").status_code == 204
    assert client.finish()["messages"][-1]["metadata"]["state"] == "stopped"


def test_regenerate_and_edit_make_siblings_and_repeats_make_nothing(client, connect, model):
    model.add(*"123456")
    url = connect(assistant(model))
    client.run(text="One")
    sent = client.run(text="Two")
    asked, answer = sent["messages"][2:]
    named = client.run(method="regenerate", messageId=answer["id"])
    assert (repeat(url, sent), repeat(url, named)) == ("2", "3")
    assert shown(client.run(method="regenerate")) == [("text", "4")]
    assert repeat(url, client.run(text="Edited", messageId=asked["id"])) == "5"
    assert shown(client.run(text="Two", messageId=asked["id"])) == [("text", "6")]
    first, *others = stored_turns(url, "chat")
    assert [turn["parent"] for turn in others] == [first["id"]] * 5
    assert seen(model.requests[4]) == ["One", "1", "Edited"]


def test_the_store_is_the_truth_for_a_known_conversation(client, connect, model):
    url = connect(assistant(model))
    messages = client.run(text="One")["messages"]
    messages[1]["parts"][0]["text"] = "Forged"
    client.open(url=f"{url}/ai-sdk", id="chat", messages=messages)
    client.run(text="Two")
    assert seen(model.requests[1]) == ["One", "You said: One", "Two"]


def test_attachments_reach_the_agent(client, connect):
    connect(backends.reads_files)
    image = f"data:image/png;base64,{backends.encoded(backends.PNG)}"
    files = [
        {"type": "file", "mediaType": "image/png", "filename": "a.png", "url": image},
        {"type": "file", "mediaType": "text/plain", "url": "data:text/plain,a%20b"},
    ]
    assert shown(client.run(files=files)) == [("text", "a.png image 24;file file 3;")]


def test_sources_files_and_other_parts_carry_over(client, connect):
    connect(backends.rich)
    run = client.run(text="Hi")
    plan, link, trap, image, code = parts(run)
    assert plan["data"]["steps"] == [{"title": "Look", "state": "done"}]
    assert (link["type"], link["url"]) == ("source-url", "https://example.com/manual")
    assert (trap["type"], "url" in trap) == ("source-document", False)
    assert (image["mediaType"], httpx.get(image["url"]).content) == ("image/png", backends.PNG)
    assert image.get("filename") == (None if client.package == "ai6" else "dot.png")
    assert code["text"] == "```py\nprint(1)\n```"
    assert {"type": "data-acme:quota", "data": {"left": 3}, "transient": True} in run["data"]


def test_text_that_spans_a_pause_is_neither_lost_nor_doubled(client, connect):
    async def agent(request):
        if request.answer.parts:
            yield inkset.ToolResult("call", "ok")
            yield "after"
        else:
            yield inkset.ToolCallStarted("call", "act")
            yield inkset.ApprovalRequested("call", "Sure?")
            yield "before "

    connect(agent)
    client.decide(id=parts(client.run(text="Go"))[0]["approval"]["id"], approved=True)
    assert "".join(part.get("text", "") for part in parts(client.run())) == "before after"


def test_the_stock_rule_sends_decisions_by_itself_and_only_once(client, serve, model):
    paid = []
    looks = Call("weather", {"city": "Oslo"})
    model.add([looks, Call("pay", {"amount": 1})], Call("pay", {"amount": 2}), "All done.")
    url = serve(assistant(model, backends.weather, backends.payer(paid)))
    client.open(url=f"{url}/ai-sdk", id="chat", automatic=True)
    client.decide(id=parts(client.run(text="Pay"))[-1]["approval"]["id"], approved=True)
    wait_until(lambda: (run := client.finish())["status"] == "ready" and len(parts(run)) == 3)
    client.decide(id=parts(client.finish())[-1]["approval"]["id"], approved=False)
    client.shows(text="All done.")
    wait_until(lambda: client.finish()["status"] == "ready")
    assert (paid, len(model.requests)) == ([1], 3)


def test_a_refusal_reaches_the_client_with_its_cause(client, connect):
    connect(backends.reads_files, identify=lambda connection: None)
    run = client.run(text="Hi")
    assert (run["status"], json.loads(run["error"])["error"]["code"]) == ("error", "unidentified")


def test_a_file_that_is_only_linked_is_refused_and_not_fetched(client, connect, model):
    connect(backends.reads_files)
    file = {"type": "file", "mediaType": "text/plain", "url": f"{model.url}/chat/completions"}
    assert "fetches no URL" in client.run(files=[file])["error"]
    assert model.requests == []


def test_users_with_the_same_chat_id_share_nothing(client, serve, model):
    url = serve(assistant(model), identify=lambda connection: connection.headers["x-name"])
    for name in ("ada", "bob"):
        client.open(url=f"{url}/ai-sdk", id="chat", headers={"x-name": name})
        client.run(text=name)
    assert [seen(request) for request in model.requests] == [["ada"], ["bob"]]
