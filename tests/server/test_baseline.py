"""After a crowd has gone, a backend holds no more than it did before."""

import asyncio
import json

import aiohttp
import pytest

from bench import load
from inkset import Client, new_id
from tests.support.needs import ROOT
from tests.support.processes import Server
from tests.support.waiting import until

# A crowd has 300 connections and 2,000 deltas, so a leak of one for each shows.
SLACK = {"tasks": 2, "descriptors": 6, "objects": 200}


@pytest.mark.parametrize("route", ["/discussion/flux", "/api", "/ag-ui", "/ai-sdk"])
async def test_tasks_objects_and_descriptors_return_to_their_baseline(route, store):
    async def crowd():
        connector = aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(server.url, connector=connector) as http:
            paths = (f"/api/conversations/{new_id()}/events" for _ in range(200))
            idle = await asyncio.gather(*map(http.get, paths))
            for arrivals in await asyncio.gather(
                *(load.turn(http, route, "20") for _ in range(100))
            ):
                text = "".join(text for _, text in load.texts(route, arrivals))
                assert text == "".join(f"{number} " for number in range(20))
            for reader in idle:
                reader.close()

    async def census():
        await client.conversations("which folds every turn")
        return json.loads((await client.ask("census")).answer.text)

    async def quiet():
        return (now := await census())["tasks"] < 20 and now

    async def back_at_baseline():
        now = await census()
        return all(now[what] <= before[what] + slack for what, slack in SLACK.items())

    with Server("tests.support.counted_app:app", "--store", store, cwd=ROOT) as server:
        async with Client(server.url) as client:
            await crowd()  # which fills the caches
            before = await until(quiet)
            await crowd()
            await until(back_at_baseline)
