import json
import urllib.error
import urllib.request

import pytest

from inkset import TextDelta
from inkset.testing import Cut, Failure, Pause, ScriptedModel

USER = {"role": "user", "content": "Hi"}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "1"}


def calling(arguments="{}"):
    call = {"id": "a", "type": "function", "function": {"name": "f", "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def post(model, *messages, stream=True):
    body = json.dumps({"model": "m", "messages": messages, "stream": stream}).encode()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return direct.open(f"{model.url}/chat/completions", body)


@pytest.mark.parametrize(
    "messages",
    [
        [USER, calling(), USER],
        [USER, RESULT],
        [USER, calling('{"cut'), RESULT],
        [USER, calling(), RESULT, calling(), RESULT],
        [USER, {"role": "assistant", "content": ""}, USER],
        [USER, {"role": "assistant", "content": "Hello"}],
    ],
)
def test_a_history_that_a_strict_provider_refuses_gets_400(messages):
    with ScriptedModel() as model, pytest.raises(urllib.error.HTTPError) as refusal:
        post(model, *messages)
    with refusal.value as response:
        assert response.status == 400


def test_sync_code_can_release_a_pause_and_see_a_client_leave():
    pause = Pause()
    with ScriptedModel(["one", pause, "two"], Pause()) as model:
        with post(model, USER, calling(), RESULT) as response:
            pause.reached.wait()
            pause.release()
            assert response.read().endswith(b"data: [DONE]\n\n")
        post(model, USER).close()
        model.requests[1].closed.wait()
    assert not model.requests[0].closed.is_set()


def test_a_request_that_wants_no_stream_is_told_why_it_gets_no_answer():
    with ScriptedModel() as model, pytest.raises(urllib.error.HTTPError) as refusal:
        post(model, USER, stream=False)
    with refusal.value as response:
        assert "only streams" in json.load(response)["error"]["message"]


@pytest.mark.parametrize("step", [TextDelta("Hi"), Cut, Failure(500), ["nested"]], ids=repr)
def test_what_is_no_step_is_refused_at_once_and_not_skipped(step):
    with pytest.raises(TypeError, match="A step is"):
        ScriptedModel(["Hi", step])
