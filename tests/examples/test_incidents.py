"""The incident desk as its README runs it: the real command, framework, MCP server and model."""

import os

import psutil
import pytest

from inkset import Client, new_id
from inkset.agents.local import LocalModel
from inkset.testing import ScriptedModel
from tests.support.needs import ROOT
from tests.support.processes import Server
from tests.support.waiting import until


def behind(proxy):
    """As on a company's network, where the model's requests must still stay on this machine."""
    names = {name: value for name, value in os.environ.items() if name.lower() != "no_proxy"}
    return {**names, "http_proxy": proxy.url.removesuffix("/v1")}


@pytest.mark.timeout(600)
async def test_the_desk_looks_incidents_up_and_leaves_no_child(store):
    async with LocalModel():  # a first download takes longer than `Server` waits
        pass
    app = ROOT / "examples" / "incidents" / "app.py"
    with ScriptedModel() as proxy, Server(app, "--store", store, env=behind(proxy)) as server:
        conversation = new_id()
        async with Client(server.url) as client:
            found, malformed, recalled, unknown = [
                await client.ask(text, conversation)
                for text in (
                    "/incident inc-318",
                    "/incident 318",
                    "What is that incident's priority?",
                    "/incident INC-999",
                )
            ]
        children = psutil.Process(server.process.pid).children()
        server.process.terminate()
        await until(lambda: not any(child.is_running() for child in children))

    assert (len(children), proxy.requests) == (2, [])
    assert found.state == "completed"
    assert "Card payments" in found.answer.parts[0].call.result
    assert "investigat" in found.answer.text
    assert (malformed.state, malformed.answer.text) == ("failed", "")
    assert malformed.error.message.startswith("/incident: An incident id is INC- and three digits")
    assert "high" in recalled.answer.text.lower()
    assert unknown.state == "completed"
    assert unknown.answer.parts[0].call.result == "Incident INC-999 was not found."
