"""A turn with tools and approvals, cut short at each of its events on a real backend."""

import asyncio

import pytest

from inkset import Client
from inkset.testing import Call, Reasoning, ScriptedModel
from tests.support.chats import Chat
from tests.support.needs import ROOT
from tests.support.processes import Server

MOST_EVENTS = 32


def reply(request):
    if request.messages[-1]["role"] == "user" and request.prompt.startswith("Go"):
        return [Reasoning("Hm."), "So:", Call("look"), Call("pay", {"order": request.prompt})]
    return "Done."


async def approved_until(chat, turn, condition):
    turn = await chat.once(turn, lambda turn: condition(turn) or turn.state == "waiting")
    if turn.state == "waiting":
        await chat.backend.decide(chat.id, turn.id, turn.answer.undecided[0].id, True)
    return await chat.once(turn, condition)


async def halted_at(chat, number):
    turn = await chat.send(f"Go {number}")
    return await approved_until(chat, turn, lambda turn: turn.answer.status or turn.ended)


async def retried_and_continued(chat, turn):
    """A stopped turn is the next one's context, and a failed one lends a retry its results."""
    await chat.ask("Next")
    await chat.ask(turn.prompt.text, parent=None, attended=False)
    await chat.ask("Next")
    return await chat.states()


@pytest.mark.parametrize("agent", ["assistant", "maf", "pydantic_ai", "langgraph"])
async def test_after_a_stop_or_kill_9_at_any_event_a_strict_provider_accepts_the_next_request(
    agent, store, tmp_path, monkeypatch
):
    paid, numbers = tmp_path / "paid", range(1, 2 * MOST_EVENTS + 1)
    with ScriptedModel(reply) as model:
        monkeypatch.setenv("HALTING", f"{agent} {MOST_EVENTS} {model.url} {paid}")
        with Server("tests.agents.halting_app", "--store", store, cwd=ROOT) as server:
            async with Client(server.url) as client:
                chats = [Chat(client) for _ in numbers]
                turns = await asyncio.gather(*map(halted_at, chats, numbers))
                await asyncio.gather(*map(Chat.stop, chats[:MOST_EVENTS], turns))
                server.kill()
                monkeypatch.setenv("HALTING", f"{agent} 0 {model.url} {paid}")
                server.start()
                states = await asyncio.gather(*map(retried_and_continued, chats, turns))

    events = sum(not turn.ended for turn in turns[:MOST_EVENTS])
    assert 12 < events < MOST_EVENTS
    whole = ["completed"] * (MOST_EVENTS - events)
    firsts = ["stopped"] * events + whole + ["failed"] * events + whole
    assert states == [[first, "completed", "completed", "completed"] for first in firsts]
    assert not any(request.fault for request in model.requests)
    if agent != "langgraph":  # which has no approvals, so that each attempt pays
        orders = paid.read_text().splitlines()
        assert len(orders) == len(set(orders)) > 1
