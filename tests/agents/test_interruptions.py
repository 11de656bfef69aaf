"""A turn with tools and approvals, cut short at each of its events on a real backend."""

import asyncio

import pytest

from inkset import Client
from inkset.testing.model import Call, Reasoning, ScriptedModel
from tests.support.chats import Chat
from tests.support.processes import Server

EVENTS = 21  # in the whole turn

# The prompt "Go 5" halts after its fifth event, and says so.
APP = """
import asyncio, collections, os
from inkset import App, Assistant, Status
from inkset.agents.tools import tool

def look(): return "Seen."

@tool(approval=True)
def pay(order: str):
    with open("paid", "a") as paid:
        print(order, file=paid)

assistant = Assistant("openai:m", base_url=os.environ["MODEL_URL"], tools=[look, pay])
counts = collections.Counter()

async def halting(request):
    async for event in assistant(request):
        yield event
        counts[request.turn] += 1
        if request.text == f"Go {counts[request.turn]}":
            yield Status("halted")
            await asyncio.Event().wait()

app = App(halting)
"""


def reply(request):
    if request.messages[-1]["content"].startswith("Go"):
        return [Reasoning("Hm."), "So:", Call("look"), Call("pay", {"order": request.prompt})]
    return "Done."


async def halted_at(chat, number):
    turn = await chat.send(f"Go {number}")
    turn = await chat.once(turn, lambda turn: turn.answer.status or turn.state == "waiting")
    if turn.state == "waiting":
        await chat.backend.decide(chat.id, turn.id, turn.answer.undecided[0].id, True)
    return await chat.once(turn, lambda turn: turn.answer.status or turn.ended)


@pytest.mark.parametrize(("how", "state"), [("stop", "stopped"), ("kill", "failed")])
async def test_the_next_request_is_one_that_a_strict_provider_accepts(
    how, state, store, tmp_path, monkeypatch
):
    (tmp_path / "app.py").write_text(APP)
    with ScriptedModel(reply) as model:
        monkeypatch.setenv("MODEL_URL", model.url)
        with Server("app.py", "--store", store, cwd=tmp_path) as server:
            async with Client(server.url) as client:
                chats = [Chat(client) for _ in range(EVENTS + 1)]
                turns = await asyncio.gather(*map(halted_at, chats, range(1, EVENTS + 2)))
                if how == "kill":
                    server.kill()
                    server.start()
                for chat, turn in zip(chats, turns, strict=True):
                    if how == "stop":
                        await chat.stop(turn)
                    await chat.ask("Next")
                states = [await chat.states() for chat in chats]
    assert states == [[state, "completed"]] * EVENTS + [["completed", "completed"]]
    assert not any(request.fault for request in model.requests)
    paid = (tmp_path / "paid").read_text().splitlines()
    assert len(paid) == len(set(paid)) > 1
