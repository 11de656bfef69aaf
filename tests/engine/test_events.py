"""What an agent yields is stored exactly, or its turn fails saying why."""

import asyncio
import random
from itertools import pairwise

import pytest

import inkset as i
from inkset.testing import Pause, run
from tests.support.agents import Script

AWKWARD = " \t\r\n\n\x00é👩‍🔬\u2028\u0085\\\"'<b>%s ? \ufeff你好  "


async def test_text_is_exact_however_it_is_split(open_chat):
    agent, rng = Script(), random.Random(1)
    chat = await open_chat(agent)
    halves = AWKWARD.replace("👩", "\ud83d\udc69") * 20
    for _ in range(10):
        cuts = [0, *sorted(rng.sample(range(len(halves)), 150)), len(halves)]
        agent.steps[AWKWARD] = [halves[a:b] for a, b in pairwise(cuts)]
        turn = await chat.backend.ask(AWKWARD, chat.id)
        assert (turn.prompt.text, turn.answer.text) == (AWKWARD, AWKWARD * 20)
        assert await chat.saved(turn) == turn


async def test_half_a_character_is_held_across_commits_and_marked_if_it_stays_alone(open_chat):
    pause = Pause()
    chat = await open_chat(Script(split=["a\ud83d", pause, "\udc22b\ud83d"]))
    turn = await chat.shown("split")
    assert turn.answer.text == "a"
    pause.release()
    assert (await chat.once(turn, lambda turn: turn.ended)).answer.text == "a🐢b\ufffd"


@pytest.mark.parametrize(
    "bad",
    [
        42,
        None,
        i.TurnEnded("t", "completed"),
        i.Usage("many"),
        i.TextDelta(7),
        i.Custom("a:b", object()),
        i.TextDelta("x", 3),
    ],
    ids=lambda bad: type(bad).__name__,
)
async def test_what_cannot_be_stored_fails_the_turn_and_loses_nothing(bad):
    turn = await run(Script(go=["kept", bad, "never"]), "go")
    assert (turn.state, turn.error.code, turn.answer.text) == ("failed", "invalid_event", "kept")


@pytest.mark.parametrize("error", [SystemExit(1), asyncio.CancelledError()], ids=repr)
async def test_an_agent_cannot_take_the_engine_down_with_it(error):
    agent = Script(go=[error])
    assert (await run(agent, "go")).state == "failed"
    assert (await run(agent, "go", "next")).answer.text == "echo next"


async def test_a_function_that_does_not_yield_is_named_as_the_cause():
    async def returns(request):
        return "text"

    assert (await run(returns, "hi")).error.code == "invalid_agent"


async def test_an_endless_agent_that_never_waits_meets_the_limit(open_chat):
    async def endless(request):
        while True:
            yield "x" * 100

    chat = await open_chat(endless, limits=i.Limits(answer_characters=300_000))
    turn = await chat.ask("go")
    assert (turn.state, turn.error.code, len(turn.answer.text)) == ("failed", "too_large", 300_100)


async def test_history_is_bounded_by_what_the_agent_can_take(open_chat):
    class Small(Script):
        async def capacity(self):
            return i.Capacity(history_bytes=250)

    agent = Small()
    chat = await open_chat(agent)
    for number in range(8):
        await chat.ask(f"{number}" * 50)
    await chat.backend.conversations("fold")
    await chat.ask("last")
    assert [prompt[0] for prompt, _ in agent.history] == ["5", "6", "7"]
    assert len(await chat.states()) == 9
