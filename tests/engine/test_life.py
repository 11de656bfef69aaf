"""The table of a turn's life, over HTTP, on both stores."""

import asyncio

import pytest

from inkset import Conversation, InksetError, Limits, Prompt, Reducer, ToolResult, new_id
from inkset.conversation.replay import missing_events
from inkset.testing import Pause
from tests.support.agents import Script, asker, call
from tests.support.waiting import until


async def refused(action):
    with pytest.raises(InksetError) as error:
        await action
    return error.value


async def test_only_completed_and_stopped_turns_reach_the_next_one(open_chat):
    agent = Script(slow=["part", Pause()], bad=["half", RuntimeError("sk-secret")])
    chat = await open_chat(agent)
    await chat.ask("one")
    assert (await chat.stop(await chat.shown("slow"))).state == "stopped"
    failed = await chat.ask("bad")
    await chat.ask("last")
    assert (failed.state, failed.answer.text, failed.error.code) == (
        "failed",
        "half",
        "agent_error",
    )
    assert "sk-secret" not in failed.error.message
    assert agent.history == [("one", "echo one"), ("slow", "part")]
    assert agent.finished == ["one", "slow", "bad", "last"]


async def test_an_empty_answer_that_finished_is_completed(open_chat):
    chat = await open_chat(Script(quiet=[]))
    assert (await chat.ask("quiet")).state == "completed"


async def test_a_repeated_send_starts_nothing_and_a_reused_id_is_refused(open_chat):
    agent = Script()
    chat = await open_chat(agent)
    other = await open_chat(agent)
    id = new_id()
    sends = [each.backend.send(chat.id, id, Prompt("hi")) for each in (chat, other) * 4]
    turn, *_ = await asyncio.gather(*sends)
    await chat.once(turn, lambda turn: turn.ended)
    assert (await chat.backend.send(chat.id, id.upper(), Prompt("hi"))).answer.text == "echo hi"
    assert (await refused(chat.backend.send(chat.id, id, Prompt("ho")))).code == "conflict"
    assert len(agent.requests) == 1


async def test_a_stop_after_the_end_gets_the_turn_as_saved(open_chat):
    chat = await open_chat(Script())
    turn = await chat.ask("hi")
    assert await chat.stop(turn) == turn


async def test_a_stop_before_the_end_wins_even_if_the_agent_ignores_it(open_chat):
    returned = []

    async def stubborn(request):
        yield "kept"
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            request.save("late")
            returned.append(True)

    chat = await open_chat(stubborn)
    turn = await chat.shown("hi")
    stopped = await chat.stop(turn)
    await until(lambda: returned)
    assert (stopped.state, stopped.answer.text) == ("stopped", "kept")
    assert await chat.saved(turn) == stopped


async def test_a_stop_that_races_the_end_agrees_with_the_store_and_the_state(open_chat):
    agent = Script()
    chat = await open_chat(agent)
    for number in range(20):
        pause, prompt = Pause(), f"race{number}"
        agent.steps[prompt] = ["text", pause, lambda request: request.save(request.text)]
        turn = await chat.send(prompt)
        await pause.reached
        stopping = asyncio.ensure_future(chat.stop(turn))
        await asyncio.sleep(number / 5000)  # from one order to the other
        pause.release()
        ended = await stopping
        await chat.ask("next")
        assert await chat.saved(turn) == ended
        assert (agent.requests[-1].state == prompt) == (ended.state == "completed")


async def test_a_turn_fails_at_its_deadline_with_its_text_kept(open_chat):
    agent = Script(slow=["so far", Pause()])
    chat = await open_chat(agent, limits=Limits(turn_seconds=1))
    turn = await chat.ask("slow")
    assert (turn.state, turn.error.code, turn.answer.text) == ("failed", "deadline", "so far")
    await until(lambda: agent.finished == ["slow"])


async def test_a_queue_runs_in_order_and_one_can_be_withdrawn(open_chat):
    pause = Pause()
    agent = Script(slow=["first", pause])
    chat = await open_chat(agent)
    first = await chat.shown("slow")
    withdrawn, second, third = [await chat.send(text) for text in "abc"]
    assert (await chat.stop(withdrawn)).state == "canceled"
    assert await chat.states() == ["running", "canceled", "queued", "queued"]
    pause.release()
    await chat.once(third, lambda turn: turn.ended)
    assert (await chat.saved(second)).parent == first.id
    assert agent.history == [("slow", "first"), ("b", "echo b")]


async def test_a_failure_cancels_the_queue_and_keeps_its_prompts(open_chat):
    pause = Pause()
    chat = await open_chat(Script(bad=["x", pause, InksetError("provider_error", "No.")]))
    await chat.shown("bad")
    queued = await chat.send("later")
    pause.release()
    canceled = await chat.once(queued, lambda turn: turn.ended)
    assert (canceled.state, canceled.prompt.text) == ("canceled", "later")


async def test_a_full_queue_refuses_a_new_prompt_but_not_a_repeated_one(open_chat):
    chat = await open_chat(Script(slow=["x", Pause()]))
    running = await chat.shown("slow")
    queued = [await chat.send(str(number)) for number in range(20)]
    assert (await refused(chat.send("one more"))).code == "too_many"
    assert (await chat.backend.send(chat.id, queued[3].id, Prompt("3"))).state == "queued"
    assert (await chat.backend.snapshot(chat.id)).turns[0].id == running.id


async def test_an_edit_is_a_sibling_that_sees_only_its_own_branch_and_state(open_chat):
    save = [lambda request: request.save(request.text), "ok"]
    agent = Script(one=save, two=save)
    chat = await open_chat(agent)
    one, _, two = await chat.ask("one"), await chat.ask("plain"), await chat.ask("two")
    await chat.ask("edited", parent=two.parent)
    request = agent.requests[-1]
    assert agent.history == [("one", "ok"), ("plain", "echo plain")]
    assert (request.state, [turn.prompt.text for turn in request.since]) == ("one", ["plain"])
    await chat.ask("fresh", parent=None)
    assert (agent.history, agent.requests[-1].state) == ([], None)
    snapshot = await chat.backend.snapshot(chat.id)
    assert [turn.prompt.text for turn in snapshot.siblings(one)] == ["one", "fresh"]
    assert await chat.saved(two) == two
    assert (await refused(chat.send("x", parent=new_id()))).code == "not_found"


async def test_a_retry_of_a_failed_turn_holds_its_finished_tool_results(open_chat):
    work = ["Let me look.", *call("done"), ToolResult("done", "42"), *call("cut"), OSError()]
    agent = Script(work=work)
    chat = await open_chat(agent)
    failed = await chat.ask("work")
    agent.steps["work"] = ["It is 42."]
    retried = await chat.ask("work", parent=failed.parent)
    assert [p.call.result for p in agent.requests[-1].answer.parts if p.call] == ["42"]
    assert retried.answer.text == "Let me look.\n\nIt is 42."


async def test_a_turn_waits_for_every_decision_and_the_first_one_stands(open_chat):
    chat = await open_chat(asker)
    turn = await chat.once(await chat.send("a b"), lambda turn: turn.state == "waiting")
    other = await open_chat(asker, chat.id)
    assert (await chat.backend.decide(chat.id, turn.id, "a", True)).state == "waiting"
    await other.backend.decide(chat.id, turn.id, "a", False)
    await other.backend.decide(chat.id, turn.id, "b", False)
    ended = await chat.once(turn, lambda turn: turn.ended)
    assert ended.answer.text == "a:True b:False"
    assert (await refused(chat.backend.decide(chat.id, turn.id, "c", True))).code == "not_found"


async def test_approvals_are_declined_where_nobody_can_answer(open_chat):
    chat = await open_chat(asker)
    assert (await chat.ask("a", attended=False)).answer.text == "a:False"


async def test_a_new_prompt_stops_a_waiting_turn_and_drops_its_half_way_state(open_chat):
    agent = Script(ask=[lambda request: request.save("paused"), *call("a", ask=True)])
    chat = await open_chat(agent)
    turn = await chat.once(await chat.send("ask"), lambda turn: turn.state == "waiting")
    await chat.ask("never mind")
    late = await chat.backend.decide(chat.id, turn.id, "a", True)
    assert (late.state, late.answer.parts[0].call.state) == ("stopped", "skipped")
    assert (agent.requests[-1].state, len(agent.requests[-1].since)) == (None, 1)


async def test_another_version_may_read_a_conversation_but_not_continue_it(open_chat):
    chat = await open_chat(Script(), version="red")
    turn = await chat.ask("hi")
    newer = await open_chat(Script(), chat.id, version="blue")
    error = await refused(newer.send("again"))
    assert error.code == "version_mismatch"
    assert "'red'" in error.message
    assert "'blue'" in error.message
    assert await newer.saved(turn) == turn


async def test_another_backend_can_follow_queue_behind_and_stop_a_turn(open_chat):
    here, there = Script(slow=["so far", Pause()]), Script()
    chat = await open_chat(here)
    other = await open_chat(there, chat.id)
    turn = await chat.shown("slow")
    queued = await other.send("next")
    assert queued.state == "queued"
    assert (await other.stop(turn)).answer.text == "so far"
    await until(lambda: here.finished == ["slow"])
    await chat.once(queued, lambda turn: turn.ended)
    assert there.history == [("slow", "so far")]


@pytest.mark.parametrize("events", [call("a", ask=True), call("a", ask=True)[-1:]])
async def test_asking_again_or_about_no_call_fails_the_turn(open_chat, events):
    chat = await open_chat(Script(go=events))
    turn = await chat.ask("go", attended=False)
    assert (turn.error.code, "'a'" in turn.error.message) == ("invalid_event", True)


async def test_an_agent_that_is_declined_for_ever_meets_one_deadline(open_chat):
    async def nagging(request):
        for event in call(str(len(request.answer.parts)), ask=True):
            yield event

    chat = await open_chat(nagging, limits=Limits(turn_seconds=0.5))
    assert (await chat.ask("go", attended=False)).error.code == "deadline"


async def test_an_approved_call_is_skipped_if_its_turn_stops_while_another_waits(open_chat):
    chat = await open_chat(asker)
    turn = await chat.once(await chat.send("a b"), lambda turn: turn.state == "waiting")
    await chat.backend.decide(chat.id, turn.id, "a", True)
    stopped = await chat.stop(turn)
    assert [part.call.state for part in stopped.answer.parts] == ["skipped", "skipped"]
    reducer = Reducer(Conversation(turns=[turn]))
    for event in missing_events(turn, stopped):
        reducer.apply(event)
    assert turn == stopped


async def test_a_prompt_that_names_the_running_turn_queues_after_a_withdrawal(open_chat):
    chat = await open_chat(Script(first=[Pause()]))
    first = await chat.send("first")
    await chat.stop(await chat.send("withdrawn"))
    assert (await chat.send("next", parent=first.id)).state == "queued"
