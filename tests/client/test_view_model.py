import asyncio
from contextlib import AsyncExitStack

import pytest

from inkset import Client, Metadata, Pacing, Session, Usage, new_id
from inkset.client.conversation_list import ConversationList
from inkset.client.leaving import stop_everything
from inkset.client.view_model import ChatViewModel
from inkset.testing import Pause
from tests.support.agents import Script, asker
from tests.support.chats import Chat
from tests.support.needs import ROOT
from tests.support.processes import Server
from tests.support.waiting import until


@pytest.fixture
async def view():
    async with AsyncExitStack() as stack:

        async def view(url, id=None):
            client = await stack.enter_async_context(Client(url, patience=0))
            return await stack.enter_async_context(ChatViewModel(client, id))

        yield view


async def say(model, text, status="Completed and saved"):
    model.input = text
    assert await model.send()
    await until(lambda: model.status.text == status)


def prompts(model):
    return [turn.prompt.text for turn in model.turns]


async def test_an_answer_is_one_object_that_grows_and_commands_know_when_they_can_run(serve, view):
    pause = Pause()
    model = await view(serve(Script(slow=["one ", pause, "two"])))
    statuses = []
    model.changed.listen(lambda name: name == "status" and statuses.append(model.status.text))
    assert (model.send.can_run, model.stop.can_run, await model.send()) == (False, False, False)
    await say(model, "slow", "Generating")
    answer, id = model.messages[-1], model.conversation_id
    assert (model.input, model.stop.can_run, model.new_conversation.can_run) == ("", True, False)
    assert (await model.open(new_id()), model.conversation_id) == (False, id)
    pause.release()
    await until(lambda: model.new_conversation.can_run)
    assert answer is model.messages[-1]
    assert answer.text == "one two"
    assert statuses == ["Sending", "Generating", "Completed and saved"]


async def test_editing_the_id_brings_that_conversation_back(serve, view):
    model = await view(serve(Script()))
    await say(model, "hello")
    id = model.conversation_id
    assert await model.new_conversation()
    assert (model.messages, model.status.text) == ([], "Ready")
    assert not await model.open("not an id")
    assert "32 hex" in model.problem
    assert await model.open(f" {id.upper()} ")
    assert [message.text for message in model.messages] == ["hello", "echo hello"]
    assert await model.new_conversation()
    assert await model.open(f"{model.backend.url}/c/{id}")
    assert prompts(model) == ["hello"]


async def test_a_lost_backend_keeps_the_text_and_the_draft_until_a_reconnect_settles_it(
    store, view
):
    with Server("tests.support.slow_app:app", "--store", store, cwd=ROOT) as server:
        model = await view(server.url)
        await say(model, "count", "Generating")
        answer = model.messages[-1]
        await until(lambda: answer.text)
        assert await model.say("next")
        await until(lambda: len(model.turns) == 2)
        server.kill()
        await until(lambda: "completion unconfirmed" in model.status.text)
        assert model.status_of(model.turns[1]).text == "Queued"
        seen, model.input = answer.text, "a draft"
        assert (await model.send(), model.input) == (False, "a draft")
        await asyncio.to_thread(server.start)
        await until(lambda: model.status.text.startswith("Failed: "))
        assert answer is model.messages[1]
        assert answer.text.startswith(seen)


async def test_any_client_can_queue_withdraw_and_stop(serve, view):
    url = serve(Script(slow=["so far", Pause()]))
    first = await view(url)
    second = await view(url, first.conversation_id)
    await say(first, "slow", "Generating")
    await say(second, "later", "Generating")
    await until(lambda: prompts(first) == ["slow", "later"])
    assert await first.withdraw(first.turns[1])
    await until(lambda: second.messages[1].text)
    assert await second.stop()
    await until(lambda: first.status.text == second.status.text == "Stopped and saved")


async def test_leaving_withdraws_the_queue_of_a_branch_that_is_not_on_show(serve, view):
    model = await view(serve(Script(slow=[Pause()])))
    await say(model, "one")
    assert await model.edit(model.turns[0], "slow")
    assert await model.say("queued")
    await until(lambda: prompts(model) == ["slow", "queued"])
    model.switch(model.turns[0], -1)
    await stop_everything(model)
    states = await Chat(model.backend, model.conversation_id).states()
    assert states == ["completed", "stopped", "canceled"]


async def test_a_prompt_continues_the_branch_on_show(serve, view):
    agent = Script()
    model = await view(serve(agent))
    await say(model, "one")
    assert await model.attach("notes.txt", b"notes")
    await say(model, "two")
    assert await model.edit(model.turns[1], "TWO")
    await until(lambda: prompts(model) == ["one", "TWO"] and model.turns[1].ended)
    assert model.turns[1].prompt.files[0].attributes["name"] == "notes.txt"
    model.switch(model.turns[1], -1)
    await say(model, "three")
    assert prompts(model) == ["one", "two", "three"]
    assert [prompt for prompt, _ in agent.history] == ["one", "two"]


async def test_a_refused_file_is_named_and_the_draft_is_kept(serve, view):
    model = await view(serve(Script()))
    model.input = "draft"
    assert not await model.attach("paper.pdf", b"%PDF-1.7")
    assert ("paper.pdf" in model.problem, model.input, model.attachments) == (True, "draft", [])


async def test_an_approval_is_decided(serve, view):
    model = await view(serve(asker))
    await say(model, "a", "Waiting for approval")
    assert await model.decide(model.turns[0], "a", True)
    await until(lambda: model.messages[-1].text == "a:True")


async def test_older_turns_load_on_demand_and_the_meter_names_those_left_out(serve, view):
    async def agent(request):
        oldest = request.history[-2:][0].id if request.history else request.turn
        yield Metadata({"context_window": 1000, "context_from": oldest})
        yield Usage(200, 50)

    url = serve(agent)
    chat = Chat((await view(url)).backend)
    turns = [await chat.ask(str(number)) for number in range(25)]
    model = await view(url, chat.id)
    assert (len(model.turns), model.has_older) == (20, True)
    assert await model.load_older()
    assert (model.turns, model.has_older) == (turns, False)
    assert model.meter.text == "250 of 1,000 tokens (25%)"
    assert model.meter.left_out == {turn.id for turn in turns[:-3]}


async def test_the_list_searches_renames_and_deletes(serve, view):
    model = await view(serve(Script()))
    await say(model, "harbour")
    listing, id = ConversationList(model.backend), model.conversation_id
    assert await listing.rename(id, "Tides")
    await until(lambda: model.title == "Tides")
    assert await listing.search("harb")
    assert [item.title for item in listing.items] == ["Tides"]
    assert await listing.delete(id)
    await until(lambda: not model.turns and not listing.items)


async def test_a_refresh_keeps_the_pages_that_were_loaded_and_a_search_starts_anew(serve, view):
    backend = (await view(serve(Script()))).backend
    for number in range(55):
        await Chat(backend).ask(f"talk {number}")
    listing = ConversationList(backend)
    assert await listing.refresh()
    assert await listing.load_more()
    assert await listing.rename(listing.items[-1].id, "Oldest")
    assert (len(listing.items), listing.more) == (55, False)
    assert await listing.search("talk")
    await asyncio.gather(listing.search("Oldest"), listing.load_more())
    assert [item.title for item in listing.items] == ["Oldest"]


async def test_pacing_can_be_turned_off_for_one_session_or_for_all(serve, monkeypatch):
    async def deltas(**options):
        async with Session(client, **options) as session:
            heard = []
            session.listen(lambda change: heard.append(change.event.type))
            await session.settled((await session.send("go")).id)
        return heard.count("text_delta")

    async with Client(serve(Script(go=["x" * 200]))) as client:
        assert await deltas() > 1
        assert await deltas(pacing=None) == 1
        monkeypatch.setattr(Session, "default_pacing", None)
        assert await deltas() == 1
        assert await deltas(pacing=Pacing()) > 1


async def test_a_delete_in_mid_answer_leaves_the_sender_ready(serve, view):
    model = await view(serve(Script(slow=["one ", Pause()])))
    deleted = asyncio.Event()
    model.deleted.listen(deleted.set)
    await say(model, "slow", "Generating")
    await model.backend.delete(model.conversation_id)
    await until(deleted.is_set)
    assert (model.status.text, model.turns) == ("Ready", [])
    await say(model, "again")
