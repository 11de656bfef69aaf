"""Real language models, behind the whole backend."""

import sys

import pytest

from inkset import Assistant, Client, new_id
from inkset.agents.mcp import McpServer
from inkset.testing import run
from tests.support.needs import ROOT

pytestmark = pytest.mark.timeout(600)  # the first run downloads the models


async def test_the_135m_model_holds_a_conversation(serve):
    url = serve(
        Assistant("local:HuggingFaceTB/SmolLM2-135M-Instruct", temperature=0, max_tokens=20)
    )
    conversation = new_id()
    async with Client(url) as client:
        first = await client.ask("What is the capital of France?", conversation)
        second = await client.ask("Which city did you just name?", conversation)
        saved = await client.snapshot(conversation)
    assert (first.state, second.state) == ("completed", "completed")
    assert "Paris" in first.answer.text
    assert "Paris" in second.answer.text
    assert second.answer.usage.input > first.answer.usage.input + first.answer.usage.output
    assert [turn.answer.text for turn in saved.turns] == [first.answer.text, second.answer.text]


async def test_the_360m_model_calls_a_real_mcp_tool_once_it_is_approved():
    server = McpServer(sys.executable, [ROOT / "examples" / "incidents" / "server.py"])
    assistant = Assistant("local", mcp=server, temperature=0, max_tokens=60)
    turn = await run(assistant, "Get the status of incident INC-318.", approve=True)
    [call] = [part.call for part in turn.answer.parts if part.call]
    assert (call.name, call.approved, call.state) == ("get_incident_status", True, "done")
    assert "under investigation" in call.result
    assert turn.state == "completed"
    assert "investigation" in turn.answer.text
