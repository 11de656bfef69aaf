import json

import pytest

from inkset import Assistant
from inkset.testing import Call, Cut, Failure, ScriptedModel
from tests.agents.chatting import Chat, assistant, calls
from tests.support.needs import DATA

PNG = ("dot.png", "image/png", b"\x89PNG")
OVERFLOW = Failure(400, (DATA / "recordings/llama-server-error-context.json").read_bytes())


def recorded(name):
    return json.loads((DATA / f"recordings/llama-server-{name}.json").read_bytes())


LLAMA = {"/v1/models": recorded("models"), "/props": recorded("props")}
OLLAMA = {
    "/api/show": {"capabilities": ["completion", "tools"]},
    "/api/ps": {"models": [{"name": "m:latest", "context_length": 32768}]},
}
OPENROUTER = {"/v1/models": {"data": [{"id": "x"}, {"id": "m", "context_length": 200_000}]}}


def prompts(request):
    return [m["content"].split()[0] for m in request.messages if m["role"] == "user"]


async def talk(chat, turns):
    return [await chat.say(f"{number} " + "word " * 60) for number in range(turns)]


@pytest.mark.parametrize(
    ("provider", "pages", "option", "window", "images"),
    [
        ("openai", {}, None, 16_384, True),
        ("openai", {"/v1/models": "nonsense"}, 50_000, 50_000, True),
        ("openai", LLAMA, 50_000, 2048, False),
        ("openai", OPENROUTER, None, 200_000, True),
        ("openai", OPENROUTER, 1000, 1000, True),
        ("ollama", OLLAMA, None, 32_768, False),
        ("ollama", {}, None, 4096, True),
        ("ollama", {}, 8192, 8192, True),
    ],
)
async def test_the_window_is_asked_of_the_server(provider, pages, option, window, images):
    with ScriptedModel(pages=pages) as model:
        async with Assistant(f"{provider}:m", base_url=model.url, context_window=option) as agent:
            capacity = await agent.capacity()
            turn = await Chat(agent).say()
    assert turn.answer.metadata == {"model": f"{provider}:m", "context_window": window}
    assert capacity.images is images
    assert 2 * window < capacity.history_bytes < 6 * window


async def test_the_oldest_whole_turns_are_left_out_and_the_meter_says_which():
    with ScriptedModel("Yes.", context_window=2000) as model:
        turns = await talk(Chat(assistant(model, instructions="Be brief.")), 40)
    assert prompts(model.requests[5]) == list("012345")
    for number, (turn, request) in enumerate(zip(turns, model.requests, strict=True)):
        first = int(prompts(request)[0])
        assert prompts(request) == [str(kept) for kept in range(first, number + 1)]
        assert [m["role"] for m in request.messages[:2]] == ["system", "user"]
        assert len(json.dumps(request.messages)) < 3 * 2000
        assert turn.answer.metadata.get("context_from") == (turns[first].id if first else None)


async def test_a_full_window_moves_in_strides_so_that_the_providers_cache_holds():
    with ScriptedModel("Yes.", context_window=2000) as model:
        await talk(Chat(assistant(model)), 40)
    assert 2 < len({prompts(request)[0] for request in model.requests}) < 10


async def test_the_meter_tells_of_turns_that_the_engine_did_not_load():
    with ScriptedModel() as model:
        chat = Chat(assistant(model))
        _, second = await talk(chat, 2)
        del chat.reducer.conversation.turns[0]
        assert (await chat.say()).answer.metadata["context_from"] == second.id


@pytest.mark.parametrize(
    "overflow", [OVERFLOW, Failure(400, "prompt is too long: 3000 tokens > 2048 maximum")]
)
async def test_an_overflow_is_retried_with_less_history_and_the_true_window_is_learnt(overflow):
    with ScriptedModel("Yes.") as model:
        async with assistant(model) as agent:
            chat = Chat(agent)
            await talk(chat, 40)
            model.add(overflow, "Fine.")
            turn, later = await chat.say(), await chat.say()
    assert (turn.answer.text, later.answer.metadata["context_window"]) == ("Fine.", 2048)
    assert 1 < len(prompts(model.requests[41])) < 15


@pytest.mark.parametrize(("earlier", "attempts"), [(0, 1), (8, 2)])
async def test_an_overflow_is_retried_at_most_once(earlier, attempts):
    with ScriptedModel(*["Yes."] * earlier, OVERFLOW) as model:
        chat = Chat(assistant(model))
        await talk(chat, earlier)
        turn = await chat.say()
    assert (turn.error.code, len(model.requests) - earlier) == ("context_overflow", attempts)


async def test_a_result_that_overflows_is_cut_for_the_model_and_kept_whole():
    def dump():
        return "x" * 100_000

    with ScriptedModel(Call("dump"), OVERFLOW, "Long.") as model:
        turn = await Chat(assistant(model, tools=[dump])).say()
    sent = model.requests[2].messages[-1]["content"]
    assert (turn.state, len(calls(turn)[0].result)) == ("completed", 100_000)
    assert 500 < len(sent) < 4000
    assert "cut" in sent


async def test_a_stopped_turn_is_in_the_context_and_a_failed_one_is_not():
    with ScriptedModel("Half", ["Lost", Cut()], "Fine.") as model:
        chat = Chat(assistant(model))
        await chat.say("one", stop_after=2)
        await chat.say("two")
        await chat.say("three", stop_after=1)
        await chat.say("four")
    contents = [message["content"] for message in model.requests[-1].messages]
    assert contents == ["one", "Half", "three", "(No answer was given.)", "four"]


async def test_attachments_reach_the_model_now_and_in_later_turns():
    notes = ("notes.md", "text/markdown", "```\nGrüße\n```\n".encode())
    with ScriptedModel("Seen.") as model:
        chat = Chat(assistant(model))
        await chat.say("Look", files=[notes, PNG])
        await chat.say()
    for request in model.requests:
        text, image = request.messages[0]["content"]
        assert text["text"] == "Attached file 'notes.md':\n````\n```\nGrüße\n```\n````\n\nLook"
        assert image["image_url"]["url"] == "data:image/png;base64,iVBORw=="


async def test_an_attachment_of_megabytes_is_sent_whole():
    with ScriptedModel("Seen.") as model:
        await Chat(assistant(model)).say(files=[("a.log", "text/plain", b"x" * 3_000_000)])
    assert model.requests[0].prompt.count("x") == 3_000_000


async def test_a_blind_model_refuses_a_new_image_by_name_and_goes_on_after_an_old_one():
    with ScriptedModel("Seen.") as seeing, ScriptedModel("Fine.", pages=LLAMA) as blind:
        chat = Chat(assistant(seeing, context_window=8192))
        await chat.say(files=[PNG])
        chat.agent = assistant(blind)
        refused = await chat.say(files=[PNG])
        await chat.say()
    assert refused.error.code == "unsupported"
    assert "dot.png" in refused.error.message
    assert "'dot.png' cannot be shown" in blind.requests[0].messages[0]["content"]


async def test_a_model_that_would_ignore_tools_is_a_clear_error():
    def ping(): ...

    with ScriptedModel(pages=LLAMA) as model:
        turn = await Chat(assistant(model, tools=[ping])).say()
    assert (turn.error.code, model.requests) == ("unsupported", [])
    assert "cannot use tools" in turn.error.message
