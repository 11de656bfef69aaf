import asyncio
import json
import os
import socket
import ssl
import subprocess
import sys
import time

import pytest

from inkset import Assistant, InksetError, Status
from inkset.agents.model import Settings
from inkset.agents.openai.endpoint import ollama_endpoint, openai_endpoint
from inkset.testing import Failure, Pause, Reply, Reset, ScriptedModel
from tests.agents.chatting import Chat, assistant, joined, start_error
from tests.support import needs
from tests.support.chats import chat_at

AT_ONCE = {"Retry-After": "0"}
FINISH = b'data: {"choices": [{"finish_reason": "stop"}]}\n\n'


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(("OPENAI_", "OLLAMA_", "INKSET_")):
            monkeypatch.delenv(name)


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


async def test_a_request_carries_the_options_and_a_turn_reports_its_usage():
    with ScriptedModel(Reply("Hello", usage=(7, 1))) as model:
        options = {"instructions": "Be brief.", "temperature": 0, "max_tokens": 9, "api_key": "k"}
        extra = {"extra_body": {"seed": 1, "stream_options": None}, "headers": {"X-Team": "a"}}
        turn = await Chat(assistant(model, **options, **extra)).say("Hi")
    [request] = model.requests
    assert request.body == {
        "model": "scripted",
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}],
        "stream": True,
        "temperature": 0,
        "max_tokens": 9,
        "seed": 1,
    }
    assert (request.headers["Authorization"], request.headers["X-Team"]) == ("Bearer k", "a")
    assert (turn.answer.text, turn.answer.usage.input, turn.answer.finish) == ("Hello", 7, "stop")


async def test_turns_reuse_one_connection():
    with ScriptedModel() as model:
        async with assistant(model) as agent:
            for _ in range(3):
                await Chat(agent).say()
    assert len({request.port for request in model.requests}) == 1


async def test_streams_do_not_wait_for_a_free_connection():
    pause = Pause()
    with ScriptedModel(["a", pause]) as model:
        async with assistant(model) as agent, asyncio.TaskGroup() as group:
            for chat in (chats := [Chat(agent) for _ in range(150)]):
                group.create_task(chat.say())
            for chat in chats:
                await chat.until(lambda turn: turn.answer.text)
            pause.release()
    assert {chat.turn.state for chat in chats} == {"completed"}


@pytest.mark.parametrize("before", [[], ["Some text"]])
async def test_stop_closes_the_provider_connection(before):
    pause = Pause()
    with ScriptedModel([*before, pause]) as model:
        async with assistant(model) as agent:
            chat = Chat(agent)
            task = asyncio.create_task(chat.say())
            await pause.reached
            await chat.stop(task)
            await model.requests[0].closed


@pytest.mark.parametrize("fault", [Failure(429, "", AT_ONCE), Failure(503, "", AT_ONCE), Reset()])
async def test_a_passing_failure_before_any_output_is_retried(fault):
    with ScriptedModel(fault, "Fine.") as model:
        chat = Chat(assistant(model))
        turn = await chat.say()
    assert (turn.state, turn.answer.text, len(model.requests)) == ("completed", "Fine.", 2)
    assert [bool(event.text) for event in chat.events if isinstance(event, Status)] == [True, False]


async def test_a_retry_waits_as_long_as_the_server_asks():
    times = []

    def reply(request):
        times.append(time.monotonic())
        return "Fine." if times[1:] else Failure(429, "Slow down", {"Retry-After": "0.7"})

    with ScriptedModel(reply) as model:
        await Chat(assistant(model)).say()
    assert times[1] - times[0] >= 0.69


@pytest.mark.parametrize(
    ("failure", "requests", "said"),
    [
        (Failure(500, "Out of memory", AT_ONCE), 3, "500: Out of memory."),
        (Failure(429, "Later", {"Retry-After": "3600"}), 1, "wait 3600 s"),
        (Failure(429, "Later", {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), 1, "wait"),
        (Failure(429, b'{"error": {"message": "Pay", "code": "insufficient_quota"}}'), 1, "Pay"),
        (Failure(401, "Bad key sk-secret-key"), 1, "Bad key [hidden]. Check the API key."),
        (Failure(404, b"Not here"), 1, "Not here. Check the model's name"),
        (Failure(400, b'[{"error": {"message": "In a list"}}]'), 1, "400: In a list."),
        (Failure(400, b"x" * 200_000), 1, "x…"),
        (Failure(307, b"", {"Location": "/v2/chat/completions"}), 1, "redirects"),
    ],
)
async def test_a_lasting_failure_names_its_cause(failure, requests, said):
    with ScriptedModel(failure) as model:
        turn = await Chat(assistant(model, api_key="sk-secret-key")).say()
    assert (turn.error.code, len(model.requests)) == ("provider_error", requests)
    assert said in turn.error.message
    assert len(turn.error.message) < 700


@pytest.mark.parametrize(("last", "state"), [([], "failed"), ([FINISH], "completed")])
async def test_a_broken_connection_keeps_all_that_arrived_and_is_not_retried(last, state):
    pause, gone = Pause(), Pause()
    with ScriptedModel(["One ", pause, "two", *last, Reset()], gone) as model:
        chat = Chat(assistant(model))

        async def slow(request):
            async for event in assistant(model)(request):
                yield event
                if event == "One ":
                    pause.release()
                    await Chat(assistant(model, first_token_timeout=0.2)).say()

        chat.agent = slow
        turn = await chat.say()
    assert (turn.state, joined(turn), len(model.requests)) == (state, "One two", 2)


async def test_an_absent_server_is_named_without_its_secrets(closed_port):
    url = f"http://ada:hunter22@127.0.0.1:{closed_port}/v1?key=hunter22"
    turn = await Chat(Assistant("openai:m", base_url=url, retries=0)).say()
    assert turn.error.code == "provider_unreachable"
    assert f"Nothing answers at http://127.0.0.1:{closed_port}/v1" in turn.error.message
    assert "hunter22" not in turn.error.message


async def test_comments_do_not_count_as_a_first_token():
    with ScriptedModel(Reply(*[b": wait\n\n"] * 5000, rate=50)) as model:
        turn = await Chat(assistant(model, first_token_timeout=0.2)).say()
        await model.requests[0].closed
    assert turn.error.code == "provider_timeout"
    assert "did not start" in turn.error.message


async def test_silence_has_its_own_time_out_which_starts_with_the_first_token():
    with ScriptedModel(Reply(*[b": wait\n\n"] * 3, "Late", Pause(), rate=10)) as model:
        turn = await Chat(assistant(model, silence_timeout=0.1)).say()
    assert (joined(turn), turn.error.code) == ("Late", "provider_timeout")
    assert "fell silent" in turn.error.message


async def test_a_server_that_lingers_after_done_does_not_hold_up_the_turn():
    with ScriptedModel(["All.", b"data: [DONE]\n\n", Pause()]) as model:
        assert (await Chat(assistant(model)).say()).state == "completed"


async def test_a_remote_model_is_reached_through_the_proxy(monkeypatch):
    with ScriptedModel() as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.port}")
        turn = await Chat(Assistant("openai:m", base_url="http://model.invalid/v1")).say()
    assert (turn.state, proxy.requests[0].headers["Host"]) == ("completed", "model.invalid")
    monkeypatch.setenv("NO_PROXY", "model.invalid")
    assert openai_endpoint("m", Settings("http://model.invalid/v1")).proxy() is None


async def test_no_loopback_request_goes_through_a_proxy(monkeypatch):
    with ScriptedModel() as proxy, ScriptedModel() as model:
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.port}")
        await Chat(assistant(model)).say()
    assert (len(proxy.requests), len(model.requests)) == (0, 1)


@pytest.fixture
def tls(tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    command = [needs.program("openssl"), *make.split(), *names]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(cert, key)
    return context, cert


async def test_a_long_fast_answer_over_tls_is_shown_whole_before_it_ends(tls, serve, monkeypatch):
    context, cert = tls
    monkeypatch.setenv("SSL_CERT_FILE", str(cert))
    words, pause = [f"{number}é " for number in range(80)], Pause()
    with ScriptedModel(Reply(*words, pause, rate=120), ssl=context) as model:
        async with chat_at(serve(assistant(model))) as chat:
            turn = await chat.once(await chat.send("Hi"), lambda t: t.answer.text == "".join(words))
            pause.release()
            assert (await chat.once(turn, lambda turn: turn.ended)).state == "completed"


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
async def test_a_private_authority_is_trusted_only_when_named(variable, tls, monkeypatch):
    context, cert = tls
    with ScriptedModel(ssl=context) as model:
        assert "not trusted" in (await Chat(assistant(model)).say()).error.message
        monkeypatch.setenv(variable, str(cert))
        assert (await Chat(assistant(model)).say()).state == "completed"


async def test_the_openai_key_goes_only_to_openais_own_url(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "openai-key")
    with ScriptedModel() as model:
        await Chat(assistant(model)).say()
        monkeypatch.setenv("INKSET_API_KEY", "other-key")
        await Chat(assistant(model)).say()
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        await Chat(Assistant("openai:m")).say()
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{model.port}")
        await Chat(Assistant("ollama:m")).say()
    keys = [request.headers.get("Authorization") for request in model.requests]
    assert keys == [None, "Bearer other-key", "Bearer openai-key", None]


async def test_a_base_urls_query_is_kept():
    with ScriptedModel() as model:
        url = f"http://127.0.0.1:{model.port}/openai/deployments/d/?api-version=1"
        await Chat(Assistant("openai:d", base_url=url)).say()
    assert model.requests[0].path == "/openai/deployments/d/chat/completions?api-version=1"


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://localhost:11434/v1"),
        ("0.0.0.0", "http://localhost:11434/v1"),
        ("gpu.invalid:80", "http://gpu.invalid/v1"),
        ("https://gpu.invalid/", "https://gpu.invalid/v1"),
    ],
)
def test_ollama_is_found_where_its_own_variable_says(host, url, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert ollama_endpoint("m", Settings()).shown == url


@pytest.mark.parametrize(
    ("model", "options", "said"),
    [
        ("gpt-5", {}, "PROVIDER:MODEL"),
        ("openai:", {}, "PROVIDER:MODEL"),
        (None, {"base_url": "http://model.invalid"}, "--model openai:NAME"),
        ("openai:m", {"max_tokens": 0}, "max_tokens"),
    ],
)
def test_a_wrong_option_is_refused_at_once(model, options, said):
    with pytest.raises(InksetError, match=said):
        Assistant(model, **options)


async def test_a_missing_key_or_a_malformed_url_is_said_at_the_start():
    assert "OPENAI_API_KEY" in (await start_error(Assistant("openai:gpt-5"))).message
    assert "base URL" in (await start_error(Assistant("openai:m", base_url="model:80"))).message


def test_an_assistant_with_tools_loads_no_heavy_library():
    code = (
        "import inkset, json, sys\ndef add(a: int): ...\n"
        "inkset.Assistant('openai:m', tools=[add], mcp='unread.json')\n"
        "print(json.dumps(list(sys.modules)))"
    )
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert not {"pydantic", "mcp", "openai", "numpy", "httpx2"} & set(loaded)
