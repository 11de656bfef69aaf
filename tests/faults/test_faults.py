"""A short fault run, and proof that its checker can fail."""

import pytest

from inkset import Conversation, Message, Part, Turn
from inkset.conversation.messages import ToolCall
from tests.faults.provider import deltas_for
from tests.faults.record import Record, violations
from tests.faults.run import fault_run

pytestmark = pytest.mark.timeout(300)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
async def test_no_promise_breaks_under_kills_freezes_and_full_disks(kind, request):
    postgres = request.getfixturevalue("postgres") if kind == "postgres" else None
    record, broken = await fault_run(seed=1, kills=8, postgres=postgres)
    assert broken == []
    assert record.tally["failed crashed"] > 0
    assert record.tally["completed"] > 0


@pytest.mark.parametrize(
    ("plant", "caught"), [("lossy-log", "shown but not stored"), ("rerun", "generated twice")]
)
async def test_a_planted_fault_is_caught(plant, caught):
    _, broken = await fault_run(seed=2, kills=4, plant=plant)
    assert caught in {line.partition(":")[0] for line in broken}


WHOLE = "".join(deltas_for("p"))


def turn(state, text, *parts):
    answer = Message([Part("a", "text", text), *parts])
    return Turn("t", state, prompt=Message([Part("p", "text", "p")]), answer=answer)


def test_the_checker_names_each_other_kind_of_violation():
    call = Part("c", "tool_call", '{"invoice": "i"}', call=ToolCall("pay", "done", approved=True))
    record = Record(approved={"i"})
    record.saw_turn(turn("completed", WHOLE))
    record.hear(b'["paid", "i"]')

    def found(*turns):
        return {line.partition(":")[0] for line in violations(record, turns)}

    sound = turn("completed", WHOLE, call)
    assert found(sound) == set()
    assert "accepted but not stored" in found()
    assert found(sound, sound) == {"stored twice"}
    assert found(turn("completed", WHOLE)) == {"ran unapproved"}
    assert "completed but not whole" in found(turn("completed", WHOLE[:-1], call))
    assert "not the provider's text" in found(turn("completed", WHOLE * 2, call))
    assert found(turn("running", WHOLE, call)) == {"stuck", "changed after it was confirmed"}
    record.hear(b'["paid", "i"]')
    record.saw_conversation(Conversation("c", [turn("running", ""), turn("waiting", "")]))
    assert found(sound) == {"ran twice", "two running turns"}
