"""What is particular to Pydantic AI: outputs, dependencies and deferred tools."""

import pytest
from pydantic import BaseModel
from pydantic_ai import ApprovalRequired, CallDeferred, RunContext

from inkset.testing import Call, Reasoning, Reply, run


@pytest.fixture
def framework():
    return "pydantic_ai"


async def test_a_structured_output_is_a_data_part(rig):
    class City(BaseModel):
        name: str

    rig.model.add(Call("final_result", {"name": "Oslo"}))
    turn = await run(rig.agent(native={"output_type": City}), "One city", "Another")
    assert (turn.answer.parts[-1].kind, turn.answer.parts[-1].text) == ("data", '{"name":"Oslo"}')
    assert turn.answer.parts[0].call.state == "done"


async def test_a_tool_gets_its_dependencies_and_can_word_its_question(rig):
    def pay(context: RunContext[str]) -> str:
        if not context.tool_call_approved:
            raise ApprovalRequired(metadata={"question": "Pay 5 euros?"})
        return f"Paid for: {context.deps}"

    rig.model.add(Call("pay"), "Done.")
    agent = rig.agent(tools=[pay], deps=lambda request: request.text)
    call = (await run(agent, "Tea", approve=True)).answer.parts[0].call
    assert (call.question, call.result) == ("Pay 5 euros?", "Paid for: Tea")


async def test_an_approval_that_the_output_type_forbids_says_what_to_add(rig):
    def pay() -> str:
        return "Paid"

    rig.model.add(Call("pay"))
    turn = await run(rig.agent(guarded=[pay], native={"output_type": str}), "Tea")
    assert "DeferredToolRequests" in turn.error.message


async def test_an_external_tool_is_refused(rig):
    def outside() -> str:
        raise CallDeferred

    rig.model.add(Call("outside"))
    assert (await run(rig.agent(tools=[outside]), "Go")).error.code == "unsupported"


@pytest.mark.parametrize(
    ("finish", "cause"), [("length", "token limit"), ("content_filter", "content filter")]
)
async def test_a_limit_that_left_no_answer_is_named(rig, finish, cause):
    rig.model.add(Reply(Reasoning("Hm."), finish=finish))
    assert cause in (await run(rig.agent(), "Hi")).error.message
