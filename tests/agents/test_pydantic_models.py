"""`Assistant` on the providers that Pydantic AI reaches, through their real SDKs."""

import json
import sys

import pytest

from inkset import Assistant, InksetError, Session
from inkset.conversation.messages import Tokens
from inkset.testing import connect, run
from tests.support.native_providers import (
    SIGNATURE,
    SILENCE,
    Anthropic,
    Google,
    Responses,
    provider_server,
)
from tests.support.waiting import until

# Or these tests would fail on the day that a provider retires a model's name.
pytestmark = pytest.mark.filterwarnings("ignore::pydantic_ai.exceptions.DeprecatedModelWarning")


@pytest.fixture(params=[Anthropic, Google, Responses])
def provider(request):
    return request.param()


@pytest.fixture
async def server():
    async with provider_server() as server:
        yield server


@pytest.fixture
def assistant(provider, server):
    return lambda **options: Assistant(provider.model, base_url=server.url, **options)


def weather(city: str) -> str:
    """Today's weather."""
    return f"Rain in {city}"


def up_to(text, events):
    """The events of a stream, as far as the one that carries `text`."""
    return events[: next(at for at, event in enumerate(events) if text in str(event)) + 1]


async def test_text_and_usage_arrive_and_the_settings_are_sent(provider, server, assistant):
    server.replies += [provider.says(" Hé", "llo\n")]
    options = {"instructions": "Be brief.", "max_tokens": 321, "headers": {"X-Team": "desk"}}
    turn = await run(assistant(**options), "Hi")
    assert (turn.state, turn.answer.text) == ("completed", " Héllo\n")
    assert (turn.answer.usage, turn.answer.finish) == (Tokens(10, 5), "stop")
    assert "Be brief." in str(server.bodies)
    assert "321" in str(server.bodies)
    assert "desk" in server.headers[0].values()


async def test_a_signature_is_stored_and_sent_back(provider, server, assistant):
    server.replies += [provider.thinks_and_calls(), provider.says("Wet."), provider.says("Bye.")]
    async with connect(assistant(tools=[weather])) as backend, Session(backend) as session:
        turn = await session.settled((await session.send("Weather?")).id)
        await session.settled((await session.send("Thanks")).id)
    reasoning, call, text = turn.answer.parts
    assert (reasoning.kind, reasoning.text, text.text) == ("reasoning", "Hm.", "Wet.")
    assert (json.loads(call.text), call.call.result) == ({"city": "Oslo"}, "Rain in Oslo")
    assert SIGNATURE in str([reasoning.attributes, call.attributes])
    for body in map(json.dumps, server.bodies[1:]):  # in the same turn, and in the next
        assert body.count(SIGNATURE) == 1
        assert body.index(SIGNATURE) < body.index("Rain in Oslo")
    assert len(server.bodies) == 3


async def test_stop_closes_the_connection_and_half_a_thought_is_not_sent_back(
    provider, server, assistant
):
    server.replies += [[*up_to("Hm.", provider.thinks_and_calls()), SILENCE], provider.says("Hi.")]
    async with connect(assistant()) as backend, Session(backend, pacing=None) as session:
        turn = await session.send("one")
        await until(lambda: session.conversation.find(turn.id).answer.parts)
        await session.stop(turn.id)
        await until(server.closed.is_set)
        assert (await session.settled((await session.send("two")).id)).state == "completed"
    assert "Hm." not in str(server.bodies[1])


async def test_a_cut_stream_fails_and_keeps_its_text(provider, server, assistant):
    server.replies += [up_to("Half", provider.says("Half", " more"))]
    turn = await run(assistant(), "Hi")
    assert (turn.state, turn.error.code, turn.answer.text) == ("failed", "truncated", "Half")


async def test_silence_has_a_time_out_of_its_own(provider, server, assistant):
    server.replies += [[*up_to("Half", provider.says("Half")), SILENCE]]
    turn = await run(assistant(silence_timeout=0.2), "Hi")
    assert turn.error.message == "The model fell silent for 0.2 s."
    server.replies += [[SILENCE]]
    turn = await run(assistant(first_token_timeout=0.2), "Hi")
    assert turn.error.message == "The model did not start in 0.2 s."


async def test_a_passing_failure_is_retried(provider, server, assistant):
    server.replies += [(503, "Overloaded"), provider.says("Hi.")]
    assert (await run(assistant(), "Hi")).answer.text == "Hi."


async def test_an_overflow_is_retried_with_less_history(provider, server, assistant):
    server.replies += [provider.says("First."), (400, "prompt is too long"), provider.says("Hi.")]
    assert (await run(assistant(), "one", "two")).answer.text == "Hi."
    assert "First." not in str(server.bodies[-1])


async def test_a_refusal_names_its_cause_without_the_key(provider, server, assistant):
    server.replies += [(401, "Wrong key: my-secret")]
    error = (await run(assistant(api_key="my-secret"), "Hi")).error
    expected = "The model server answered 401: Wrong key: [hidden]. Check the API key."
    assert error.message == expected


async def test_a_providers_key_goes_to_no_other_address(provider, server, assistant, monkeypatch):
    for variable in (provider.key_variable, "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(variable, "the-real-key")
    server.replies += [provider.says("Hi.")] * 2
    await run(assistant(), "Hi")
    monkeypatch.setenv("INKSET_API_KEY", "the-gateway-key")
    await run(assistant(), "Hi")
    assert "the-real-key" not in str(server.headers)
    assert "the-gateway-key" in str(server.headers[1])


async def test_a_missing_key_names_its_variable(provider):
    with pytest.raises(InksetError, match=f"Set {provider.key_variable}"):
        await Assistant(provider.model).__aenter__()


async def test_a_missing_extra_says_how_to_install_it(assistant, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai.models", None)
    with pytest.raises(InksetError, match=r'pip install "\.\[pydantic-ai\]"'):
        await assistant().__aenter__()


async def test_an_unknown_provider_lists_the_known_ones():
    with pytest.raises(InksetError, match=r"no provider 'antropic'.*anthropic"):
        await Assistant("antropic:claude").__aenter__()


@pytest.mark.parametrize("provider", [Responses()])
async def test_a_messages_phase_is_sent_back_and_nothing_is_stored_there(
    provider, server, assistant
):
    server.replies += [provider.says("Hi.")] * 2
    await run(assistant(), "one", "two")
    [answer] = [item for item in server.bodies[1]["input"] if item.get("role") == "assistant"]
    assert (answer["phase"], server.bodies[1]["store"]) == ("final_answer", False)


@pytest.mark.parametrize("provider", [Google()])
async def test_a_finish_reason_that_is_an_error_fails_the_turn(provider, server, assistant):
    server.replies.append(reply := provider.says("Let me"))
    reply[-1]["candidates"][0]["finishReason"] = "MALFORMED_FUNCTION_CALL"
    turn = await run(assistant(), "Hi")
    assert (turn.error.code, turn.answer.text) == ("provider_error", "Let me")
    assert "MALFORMED_FUNCTION_CALL" in turn.error.message
