import asyncio
import itertools
import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import pydantic
import pytest

from inkset import Assistant, InksetError, ToolProgress
from inkset.agents.tools import Tool, ToolError, report_progress, tool
from inkset.testing import Call, Failure, Reasoning, Reply, ScriptedModel
from inkset.testing.script import Signal
from tests.agents.chatting import Chat, assistant, calls


def add(a: int, b: int = 1) -> int:
    """Add two numbers."""
    return a + b


def results(request):
    return [message["content"] for message in request.messages if message["role"] == "tool"]


async def outcome(function, arguments="", **options):
    """The call that one request for `function` ends as. The model must be told the same."""
    name = function.schema.name if isinstance(function, Tool) else function.__name__
    with ScriptedModel(Call(name, arguments), "Done.") as model:
        turn = await Chat(assistant(model, tools=[function], **options)).say()
    [call] = calls(turn)
    assert (turn.answer.text, results(model.requests[1])) == ("Done.", [call.result])
    return call


def payer(paid, approval=True):
    @tool(approval=approval)
    def pay(amount: int):
        paid.append(amount)
        return "Paid."

    return pay


async def test_a_tool_is_described_called_and_its_result_sent_back():
    first = Reply("Adding.", Call("add", {"a": 2, "b": "3"}), usage=(10, 2))
    with ScriptedModel(first, Reply("Five.", usage=(20, 1))) as model:
        turn = await Chat(assistant(model, tools=[add])).say()
    assert model.requests[0].body["tools"][0]["function"] == {
        "name": "add",
        "description": "Add two numbers.",
        "parameters": {
            "type": "object",
            "properties": {"a": {"type": "integer"}, "b": {"type": "integer", "default": 1}},
            "required": ["a"],
            "additionalProperties": False,
        },
    }
    assert results(model.requests[1]) == ["5"]
    assert [part.kind for part in turn.answer.parts] == ["text", "tool_call", "text"]
    assert (turn.answer.usage.input, turn.answer.usage.output, turn.answer.finish) == (
        30,
        3,
        "stop",
    )


@dataclass
class Point:
    x: float


class Seat(pydantic.BaseModel):
    row: int


async def test_arguments_arrive_as_their_types():
    def plot(at: list[Point], to: Path, unit: Annotated[Literal["m", "km"], "The unit"] = "m"):
        return [at[0].x, to.name, unit, at[0]]

    call = await outcome(plot, {"at": [{"x": 1.5}], "to": "a/b"})
    assert call.result == '[1.5,"b","m",{"x":1.5}]'
    assert Tool(plot).schema.parameters["properties"]["unit"]["description"] == "The unit"


async def test_pydantic_types_and_constraints_hold():
    def book(seat: Seat, count: Annotated[int, pydantic.Field(gt=0)] = 1):
        return Seat(row=seat.row + count)

    assert (await outcome(book, {"seat": {"row": 2}})).result == '{"row":3}'
    assert "greater than 0" in (await outcome(book, {"seat": {"row": 2}, "count": 0})).result


async def test_a_parameter_can_have_any_name_and_any_default():
    @tool
    def save(to: Path = Path("notes")):
        return to.name

    def find(seat: Seat, schema: str, _id: int = pydantic.Field(1, description="Which")):
        return [schema, _id]

    assert (await outcome(save)).result == "notes"
    assert (await outcome(find, {"seat": {"row": 2}, "schema": "s", "_id": 7})).result == '["s",7]'
    assert Tool(find).schema.parameters["properties"]["_id"]["description"] == "Which"


async def test_methods_partials_and_async_callables_are_tools():
    class Clock:
        async def __call__(self):
            return "noon"

        def zone(self):
            return "UTC"

    assert (await outcome(Tool(Clock()))).result == "noon"
    assert (await outcome(Clock().zone)).result == "UTC"
    assert (await outcome(Tool(partial(add, 5)))).result == "6"


def test_what_cannot_be_a_tool_is_refused_by_name():
    def query(connection: threading.Thread): ...

    def count():
        yield 1

    for tools, said in [
        ([query], "query .* Thread"),
        ([count], "generator"),
        ([lambda: 1], "a name is"),
        ([add, add], "Two tools are named add"),
    ]:
        with pytest.raises(InksetError, match=said):
            Assistant(tools=tools)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"a": "x"}, "$.a"),
        ({}, "`a`"),
        ({"a": 1, "c": 1}, "`c`"),
        ('{"a": 1', "JSON"),
        ("[]", "JSON"),
    ],
)
async def test_bad_arguments_go_back_to_the_model(arguments, said):
    call = await outcome(add, arguments)
    assert call.state == "failed"
    assert said in call.result


async def test_an_unknown_tool_goes_back_to_the_model():
    with ScriptedModel(Call("subtract"), "Sorry.") as model:
        await Chat(assistant(model, tools=[add])).say()
    assert results(model.requests[1]) == ["There is no tool named 'subtract'. The tools are: add."]


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (KeyError("city"), "KeyError: 'city'"),
        (ToolError("No such city \udc80."), "No such city \ufffd."),
        (TimeoutError("its own"), "its own"),
        (SystemExit(2), "SystemExit"),
        (StopIteration(), "StopIteration"),
        (asyncio.CancelledError(), "cancelled"),
    ],
)
async def test_a_tools_exception_goes_back_to_the_model(error, said):
    def fail():
        raise error

    async def fail_async():
        raise error

    for function in (fail, fail_async):
        call = await outcome(function)
        assert call.state == "failed"
        assert said in call.result


async def test_calls_run_side_by_side_and_off_the_loop():
    barrier = threading.Barrier(40, timeout=30)

    def meet():
        barrier.wait()
        return threading.current_thread() is threading.main_thread()

    with ScriptedModel([Call("meet")] * 40, "Met.") as model:
        await Chat(assistant(model, tools=[meet])).say()
    assert results(model.requests[1]) == ["false"] * 40


async def test_a_slow_tool_times_out():
    over = Signal()

    def block():
        over.wait()

    async def hang():
        await over

    assert "did not finish in 0.05 s" in (await outcome(block, tool_timeout=0.05)).result
    assert "did not finish in 0.05 s" in (await outcome(Tool(hang, timeout=0.05))).result
    over.set()


async def test_stop_cancels_an_async_tool_and_abandons_a_sync_one():
    cancelled, over = Signal(), Signal()

    def block():
        report_progress("Working", 0.5)
        over.wait()

    async def hang():
        report_progress("Working")
        try:
            await over
        finally:
            cancelled.set()

    with ScriptedModel([Call("block"), Call("hang")], "Fine.") as model:
        chat = Chat(assistant(model, tools=[block, hang]))
        task = asyncio.create_task(chat.say())
        await chat.until(lambda turn: [call.progress for call in calls(turn)] == ["Working"] * 2)
        await chat.stop(task)
        assert cancelled.is_set()
        assert {event.fraction for event in chat.events if type(event) is ToolProgress} == {
            0.5,
            None,
        }
        await chat.say()
    over.set()
    assert ["may or may not" in result for result in results(model.requests[1])] == [True, True]


async def test_steps_are_limited_and_ids_stay_unique_when_a_provider_repeats_them():
    with ScriptedModel(Call("add", {"a": 1}, id="call_0")) as model:
        turn = await Chat(assistant(model, tools=[add], max_steps=3)).say()
    assert (turn.error.code, len(model.requests)) == ("step_limit", 3)
    assert [call.result for call in calls(turn)] == ["2"] * 3
    roles = [message["role"] for message in model.requests[2].messages]
    assert roles == ["user", "assistant", "tool", "assistant", "tool"]


async def test_text_between_calls_stays_in_its_own_step():
    call = Call("add", {"a": 1})
    with ScriptedModel([call, "and ", call, "so"], "Done.") as model:
        turn = await Chat(assistant(model, tools=[add])).say()
    assert turn.answer.text == "and \n\nso\n\nDone."
    said = model.requests[1].messages[1]
    assert (len(said["tool_calls"]), said["content"]) == (2, "and so")


async def test_a_retry_does_not_repeat_a_finished_call():
    paid = []
    with ScriptedModel(Call("pay", {"amount": 5}), Failure(400), "Done.") as model:
        chat = Chat(assistant(model, tools=[payer(paid)]))
        await chat.say()
        assert (await chat.decide(True)).state == "failed"
        turn = await chat.say(retry=True)
    assert (turn.state, paid, results(model.requests[2])) == ("completed", [5], ["Paid."])


async def test_a_turn_waits_for_approvals_and_another_process_can_go_on_with_it():
    paid = []
    wanted = [Call("pay", {"amount": 5}), Call("add", {"a": 1}), Call("pay", {"amount": 7})]
    with ScriptedModel(wanted, "Done.") as model:
        chat = Chat(assistant(model, tools=[payer(paid), add]))
        turn = await chat.say()
        assert [call.state for call in calls(turn)] == ["waiting", "done", "waiting"]
        assert (turn.state, paid, turn.answer.finish) == ("waiting", [], None)
        chat.agent = assistant(model, tools=[payer(paid), add])
        await chat.decide(True, False)
    assert [call.state for call in calls(turn)] == ["done", "done", "declined"]
    assert (turn.state, paid, len(turn.answer.requests)) == ("completed", [5], 2)
    assert "declined" in results(model.requests[1])[2]


async def test_a_rule_decides_which_calls_to_ask_about():
    paid = []
    pay = payer(paid, lambda amount: 100 / amount < 1 and f"Pay {amount}?")
    with ScriptedModel([Call("pay", {"amount": amount}) for amount in (5, 500, 0, "x")]) as model:
        turn = await Chat(assistant(model, tools=[pay])).say()
    assert [call.state for call in calls(turn)] == ["done", "waiting", "failed", "failed"]
    assert (paid, calls(turn)[1].question) == ([5], "Pay 500?")


async def test_after_a_stop_at_any_event_a_strict_provider_accepts_the_next_turn():
    def reply(request):
        if request.messages[-1]["content"] == "Go":
            return [Reasoning("Hm."), "So:", Call("add", {"a": 1}, "a"), Call("pay", {"amount": 5})]
        return "Done."

    with ScriptedModel(reply) as model:
        for stop_after in itertools.count(1):
            paid = []
            chat = Chat(assistant(model, tools=[add, payer(paid)]))
            turn = await chat.say("Go", stop_after=stop_after)
            if turn.state == "waiting":
                await chat.decide(True, stop_after=stop_after)
            assert (await chat.say("Next")).state == "completed"
            assert len(paid) <= 1
            if turn.state == "completed":
                break
    assert stop_after > 15
