"""Random sends, stops, withdrawals, edits and restarts, against a model of a turn's life."""

import asyncio
import tempfile
from collections import defaultdict
from contextlib import AsyncExitStack
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkset import InksetError, Limits, Prompt, new_id
from inkset.engine.account import Account
from inkset.engine.engine import Engine
from tests.support.agents import call
from tests.support.waiting import until

QUEUE = 3


@dataclass
class Expected:
    id: str
    parent: str | None
    state: str = "queued"


class Table:
    """What the documented table says, written with no store and no tasks."""

    def __init__(self):
        self.turns = []

    def having(self, *states):
        return [turn for turn in self.turns if turn.state in states]

    def send(self, id, parent):
        newest = self.turns[-1].id if self.turns else None
        waiting, queue = self.having("waiting"), self.having("queued")
        busy = self.having("running") or queue
        if busy and (parent != newest or len(queue) - len(waiting) >= QUEUE):
            return False
        for turn in waiting:
            self.end(turn, "stopped")
        self.turns.append(Expected(id, parent, "queued" if busy else "running"))
        return True

    def end(self, turn, state):
        turn.state = state
        for queued in self.having("queued"):
            if state != "failed":
                queued.state, queued.parent = "running", turn.id
                return
            queued.state = "canceled"

    def context_of(self, turn):
        by_id, ids = {each.id: each for each in self.turns}, []
        while turn := by_id.get(turn.parent):
            ids += [turn.id] if turn.state in ("completed", "stopped") else []
        return ids[::-1]


class World:
    def __init__(self, folder):
        self.store, self.conversation, self.table = f"{folder}/store.db", new_id(), Table()
        self.orders, self.contexts = defaultdict(asyncio.Queue), {}
        self.stack = AsyncExitStack()

    async def agent(self, request):
        self.contexts[request.turn] = [turn.id for turn in request.history]
        yield "text"
        order = await self.orders[request.turn].get()
        if order == "fail":
            raise InksetError("provider_error", "As ordered.")
        for event in call(new_id(), ask=True) if order == "ask" else ():
            yield event

    async def start(self):
        limits = Limits(queued_turns=QUEUE, shutdown_seconds=0)
        opening = Engine.open(self.agent, self.store, limits=limits)
        self.account = Account(await self.stack.enter_async_context(opening))

    async def do(self, action, pick):
        table, running = self.table, self.table.having("running")
        chosen = table.turns[-1 - pick % len(table.turns)] if table.turns else None
        if action in ("send", "edit"):
            newest = table.turns[-1].id if table.turns else None
            await self.send(chosen.parent if action == "edit" and chosen else newest)
        elif action == "stop" and chosen:
            await self.account.stop(self.conversation, chosen.id)
            if chosen.state == "queued":
                chosen.state = "canceled"
            elif chosen.state in ("running", "waiting"):
                table.end(chosen, "stopped")
        elif action == "decide" and (waiting := table.having("waiting")):
            [part] = (await self.account.turn(self.conversation, waiting[0].id)).answer.undecided
            await self.account.decide(self.conversation, waiting[0].id, part.id, pick % 2 == 0)
            waiting[0].state = "running"
        elif action == "restart":
            await self.stack.aclose()
            await self.start()
            for turn in running:
                table.end(turn, "failed")
        elif action in ("finish", "fail", "ask") and running:
            self.orders[running[0].id].put_nowait(action)
            if action == "ask":
                running[0].state = "waiting"
            else:
                table.end(running[0], "completed" if action == "finish" else "failed")

    async def send(self, parent):
        id = new_id()
        sending = self.account.send(self.conversation, id, Prompt(id, parent))
        if self.table.send(id, parent):
            await sending
        else:
            with pytest.raises(InksetError, match=r"answering|queue is full"):
                await sending

    async def agrees(self):
        saved = [await self.account.turn(self.conversation, turn.id) for turn in self.table.turns]
        return [Expected(turn.id, turn.parent, turn.state) for turn in saved] == self.table.turns


ACTIONS = ["send"] * 4 + ["edit", "stop", "stop", "finish", "fail", "ask", "decide", "restart"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(0, 3)), min_size=8, max_size=25))
def test_any_sequence_follows_the_table_of_a_turns_life(actions):
    async def play(world):
        async with world.stack:
            await world.start()
            for action, pick in actions:
                await world.do(action, pick)
                await until(world.agrees)
        for turn in world.table.turns:
            if turn.id in world.contexts:
                assert world.contexts[turn.id] == world.table.context_of(turn)

    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(play(World(folder)))
