"""`run` and `connect`, as the author of an agent uses them."""

import asyncio
import os

import pytest

from inkset import App, Attachment, Limits, Prompt, Session
from inkset.testing import connect, run
from tests.support.agents import asker
from tests.support.chats import Chat
from tests.support.waiting import until


async def counter(request):
    request.save(count := (request.state or 0) + 1)
    yield f"{request.user} {count} {[turn.prompt.text for turn in request.history]}"


async def test_the_prompts_of_a_run_are_one_conversation_and_each_run_is_new():
    turn = await run(counter, "one", "two", user="ada")
    assert (turn.state, turn.answer.text) == ("completed", "ada 2 ['one']")
    assert (await run(counter, "three")).answer.text == " 1 []"


@pytest.mark.parametrize("approve", [True, False])
async def test_every_approval_is_decided_as_told(approve):
    turn = await run(asker, "a b", approve=approve)
    assert turn.answer.text == f"a:{approve} b:{approve}"


async def test_an_agents_exception_is_a_failed_turn_with_its_traceback_in_the_log(caplog):
    async def broken(request):
        yield "Half"
        raise KeyError("the cause")

    turn = await run(broken, "Hi")
    assert (turn.state, turn.error.code, turn.answer.text) == ("failed", "agent_error", "Half")
    assert "KeyError: 'the cause'" in caplog.text


async def test_an_attachment_can_be_read():
    async def reader(request):
        yield (await request.read(request.prompt.files[0])).decode()

    prompt = Prompt("Read", attachments=[Attachment("a.txt", b"milk")])
    assert (await run(reader, prompt)).answer.text == "milk"


async def test_an_app_brings_its_commands_and_limits_but_its_store_is_left_alone(store):
    async def echo(request):
        yield request.text

    limits = Limits(answer_characters=1000)
    app = App(echo, store=store, commands={"shout": str.upper}, limits=limits)
    assert "INK" in (await run(app, "/shout ink")).answer.text
    assert (await run(app, "x" * 2000)).error.code == "too_large"
    assert not os.access(os.path.dirname(store), os.F_OK)


async def test_a_session_on_a_connection_can_stop_a_turn():
    async def endless(request):
        yield "Half"
        await asyncio.Future()

    async with connect(endless) as backend, Session(backend, pacing=None) as session:
        turn = await session.send("Hi")
        await until(lambda: session.conversation.find(turn.id).answer.text)
        turn = await session.stop(turn.id)
    assert (turn.state, turn.answer.text) == ("stopped", "Half")


async def test_a_named_store_outlives_its_connection(store):
    async with connect(counter, store=store) as backend:
        await (chat := Chat(backend)).ask("one")
    async with connect(counter, store=store) as backend:
        assert (await Chat(backend, chat.id).ask("two")).answer.text == " 2 ['one']"


async def test_a_mistake_in_the_call_is_said_at_once():
    with pytest.raises(TypeError, match="needs a prompt"):
        await run(counter)
    with pytest.raises(TypeError, match="An agent is a function"):
        await run("openai:NAME", "Hi")
