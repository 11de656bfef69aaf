import asyncio

import pytest

from inkset import Capacity
from inkset.agents.commands import with_commands
from inkset.agents.tools import ToolError, report_progress, tool
from inkset.testing import Call, Failure, ScriptedModel
from tests.agents.chatting import Chat, assistant, calls


async def echo(request):
    request.save([turn.prompt.text for turn in request.since])
    yield request.text


def stock(item):
    if not item:
        raise ToolError("Name an item.")
    return {"item": item, "left": 3}


async def test_a_command_is_shown_as_a_call_and_its_result_reaches_any_agent_as_text():
    chat = Chat(with_commands(echo, {"stock": stock}))
    turn = await chat.say("/stock  red ink ")
    result = '{"item":"red ink","left":3}'
    assert [(c.name, c.state, c.result) for c in calls(turn)] == [("stock", "done", result)]
    assert f"```\n{result}\n```" in turn.answer.text
    assert turn.prompt.text == "/stock  red ink "
    await chat.say("And?")
    assert b"left" in chat.request.saved


@pytest.mark.parametrize("line", ["/usr/bin is full", "/stocks a", "see /stock a", "/", "/ stock"])
async def test_a_line_that_names_no_command_is_ordinary_text(line):
    turn = await Chat(with_commands(echo, {"stock": stock})).say(line)
    assert (turn.answer.text, calls(turn)) == (line, [])


async def test_a_model_with_no_tools_gets_the_result_again_in_later_turns():
    with ScriptedModel("Three.") as model:
        chat = Chat(with_commands(assistant(model), {"/stock": stock}))
        await chat.say("/stock ink")
        await chat.say("And?")
    first, second = model.requests
    assert '"left":3' in first.prompt
    assert second.messages[:2] == [*first.messages, {"role": "assistant", "content": "Three."}]


async def test_a_failed_command_fails_the_turn_before_any_generation():
    turn = await Chat(with_commands(echo, {"stock": stock})).say("/stock")
    assert (turn.error.message, turn.answer.text) == ("/stock: Name an item.", "")


async def test_a_command_runs_once_across_an_approval_and_a_retry():
    runs = []

    @tool(approval=True)
    def order(): ...

    with ScriptedModel([Call("order"), "Asking."], Failure(400), "Done.") as model:
        chat = Chat(with_commands(assistant(model, tools=[order]), {"note": runs.append}))
        assert not (await chat.say("/note a")).answer.parts[-1].streaming
        await chat.decide(True)
        turn = await chat.say("/note a", retry=True)
    assert (turn.state, runs) == ("completed", ["a"])
    assert len({request.prompt for request in model.requests}) == 1


async def test_stop_cancels_a_command():
    cancelled = asyncio.Event()

    async def wait(_):
        report_progress("Waiting")
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    chat = Chat(with_commands(echo, {"wait": wait}))
    task = asyncio.create_task(chat.say("/wait"))
    await chat.until(lambda turn: any(call.progress for call in calls(turn)))
    await chat.stop(task)
    assert cancelled.is_set()


async def test_the_agents_lifespan_and_capacity_are_forwarded():
    with ScriptedModel(context_window=1000) as model:
        async with with_commands(assistant(model), {}) as agent:
            assert (await agent.capacity()).history_bytes == 3000
    assert await with_commands(echo, {}).capacity() == Capacity()
