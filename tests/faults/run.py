"""A fault run: three backends on one store, busy users, mishaps, and then the reckoning."""

import asyncio
import os
import random
import socket
import tempfile
from contextlib import ExitStack, suppress

import aiohttp

from inkset import Client, InksetError, Prompt, new_id
from tests.faults.clients import User
from tests.faults.mishaps import Mishaps
from tests.faults.provider import unreliable_model
from tests.faults.record import Record, violations
from tests.support.needs import ROOT
from tests.support.processes import Server
from tests.support.waiting import PATIENCE

BACKENDS, USERS = 3, 12


async def fault_run(seed, kills, postgres=None, plant=""):
    """The record, and its violations. The seed fixes every choice, but not the timing."""
    record = Record()

    def chance(role):
        return random.Random(f"{seed} {role}")

    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        model = stack.enter_context(unreliable_model(chance("provider")))
        witness = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        witness.bind(f"{folder}/witness")
        loop = asyncio.get_running_loop()
        loop.add_reader(witness, lambda: record.hear(witness.recv(1024)))
        stack.callback(loop.remove_reader, witness)

        store = postgres.new_database() if postgres else f"{folder}/store.db"
        settings = {"OPENAI_BASE_URL": model.url, "WITNESS": f"{folder}/witness", "PLANT": plant}
        options = {"cwd": ROOT, "env": os.environ | settings}
        servers = [
            stack.enter_context(Server("tests.faults.app:app", "--store", store, **options))
            for _ in range(BACKENDS)
        ]
        urls = [server.url for server in servers]
        async with aiohttp.ClientSession() as http, asyncio.TaskGroup() as tasks:
            users = [User(urls, chance(number), record, http) for number in range(USERS)]
            chatting = [tasks.create_task(user.chat()) for user in users]
            long = kills > 50
            mishaps = Mishaps(servers, postgres, chance("mishaps"), record.tally, long)
            await mishaps.cause(kills, every=8 if long else 2)
            for task in chatting:
                task.cancel()

        async with Client(urls[0], patience=PATIENCE) as client:
            each = (_settled_turns(client, id, record) for id in record.conversations)
            turns = [turn for found in await asyncio.gather(*each) for turn in found]
        record.refused_histories = [request.fault for request in model.requests if request.fault]
    record.tally.update(f"{t.state} {t.error.code if t.error else ''}".strip() for t in turns)
    record.tally.update(turns=len(turns), payments=len(record.paid))
    return record, list(violations(record, turns))


async def _settled_turns(client, id, record):
    """With nothing going wrong any more, a conversation comes to rest and takes one more turn."""
    last, prompt = new_id(), Prompt(f"say {new_id()}")
    try:
        async with asyncio.timeout(2 * PATIENCE):
            with suppress(InksetError):  # it may never have had a turn
                await _at_rest(client, id)
            await client.send(id, last, prompt)
            await _at_rest(client, id)
    except (TimeoutError, InksetError) as error:
        record.stuck.add(f"{id}: {error!r}")
    pages = [await client.snapshot(id)]
    while pages[-1].more:
        pages.append(await client.snapshot(id, before=pages[-1].turns[0].position))
    return [turn for page in pages for turn in page.turns]


async def _at_rest(client, id):
    while unfinished := [turn for turn in (await client.snapshot(id)).turns if not turn.ended]:
        for call in unfinished[0].answer.undecided:
            await client.decide(id, unfinished[0].id, call.id, False)
        await asyncio.sleep(0.5)
