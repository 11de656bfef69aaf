"""What holds for every framework, checked on the real library and the real engine."""

import asyncio
import subprocess
import sys
from base64 import b64decode, b64encode
from contextlib import aclosing, asynccontextmanager

import pytest

from inkset import Attachment, Message, Part, Prompt, Request, Session
from inkset.conversation.messages import Tokens
from inkset.testing import Call, Cut, Failure, Pause, Reasoning, Reply, Reset, connect, run
from tests.support.chats import Chat
from tests.support.waiting import until

with_approvals = pytest.mark.parametrize("framework", ["maf", "pydantic_ai"])
PNG = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


@asynccontextmanager
async def chat(agent):
    async with connect(agent) as backend, Session(backend, pacing=None) as session:
        yield session


async def ask(session, prompt):
    return await session.settled((await session.send(prompt)).id)


def sent(model):
    """The contents of the newest request, after its instructions."""
    instructions, *messages = model.requests[-1].messages
    assert instructions["content"] == "Be brief."
    return [message.get("content") for message in messages]


def calls(turn):
    return [(part.text, part.call.state) for part in turn.answer.parts if part.call]


@pytest.fixture
def done():
    return []


@pytest.fixture
def weather(done):
    async def weather(city: str = "nowhere") -> str:
        """Today's weather."""
        done.append(city)
        return f"Rain in {city}"

    return weather


@pytest.fixture
def delete(done):
    async def delete(path: str) -> str:
        """Delete a file."""
        done.append(path)
        return f"Deleted {path}"

    return delete


async def test_text_usage_and_the_model_carry_over_exactly(rig):
    pieces = [" Hé", "llo\n\n", "👋\u2028 ", " "]
    rig.model.add(Reply(*pieces, usage=(7, 3), finish="length"))
    turn = await run(rig.agent(), "Hi")
    assert (turn.state, turn.answer.text) == ("completed", "".join(pieces))
    assert (turn.answer.usage, turn.answer.finish) == (Tokens(7, 3), "length")
    assert turn.answer.metadata["model"] == "scripted"


@with_approvals  # ChatOpenAI drops this field before any callback; see test_langgraph.py
async def test_reasoning_is_a_part_of_its_own(rig):
    rig.model.add([Reasoning("Let me "), Reasoning("think."), "Four."])
    turn = await run(rig.agent(), "2+2?")
    parts = [(part.kind, part.text) for part in turn.answer.parts]
    assert parts == [("reasoning", "Let me think."), ("text", "Four.")]


async def test_tool_calls_are_shown_and_remembered(rig, weather):
    both = [Call("weather", {"city": city}) for city in ("Oslo", "Rome")]
    rig.model.add(Reply("Looking.", *both, usage=(10, 2)), Reply("Wet.", usage=(30, 1)))
    async with chat(rig.agent(tools=[weather])) as session:
        turn = await ask(session, "Weather?")
        await ask(session, "Thanks")
    assert calls(turn) == [('{"city": "Oslo"}', "done"), ('{"city": "Rome"}', "done")]
    assert turn.answer.parts[1].call.result == "Rain in Oslo"
    assert (turn.answer.text, turn.answer.finish) == ("Looking.\n\nWet.", "stop")
    assert list(turn.answer.requests.values()) == [Tokens(10, 2), Tokens(30, 1)]
    remembered = ["Weather?", "Looking.", "Rain in Oslo", "Rain in Rome", "Wet.", "Thanks"]
    assert list(filter(None, sent(rig.model))) == remembered


@pytest.mark.parametrize("strict", [False])
async def test_calls_to_which_a_provider_gives_one_id_stay_apart(rig, weather):
    rig.model.add(*(Call("weather", {"city": city}, id="call_0") for city in "AB"), "Wet.")
    turn = await run(rig.agent(tools=[weather]), "Weather?")
    results = [part.call.result for part in turn.answer.parts if part.call]
    assert results == ["Rain in A", "Rain in B"]


async def test_bad_arguments_are_a_failed_call_and_the_turn_goes_on(rig, weather):
    rig.model.add(Call("weather", {"city": [1]}), "Sorry.")
    turn = await run(rig.agent(tools=[weather]), "Weather?")
    assert (turn.state, calls(turn)) == ("completed", [('{"city": [1]}', "failed")])


async def test_a_repeated_exchange_is_remembered_each_time(rig):
    rig.model.add("Hello")
    await run(rig.agent(), "Hi", "Hi", "Hi", "Hi")
    assert sent(rig.model) == ["Hi", "Hello"] * 3 + ["Hi"]


async def test_an_edit_sees_only_its_own_branch(rig):
    async with chat(rig.agent()) as session:
        first = await ask(session, "one")
        await ask(session, "two")
        await ask(session, Prompt("TWO", parent=first.id))
    assert sent(rig.model) == ["one", "You said: one", "TWO"]


async def test_stop_closes_the_provider_connection_and_the_next_turn_sees_the_text(rig):
    rig.model.add("First.", ["Once upon", Pause()], "Next.")
    async with chat(rig.agent()) as session:
        await ask(session, "one")
        turn = await session.send("two")
        await until(lambda: session.conversation.find(turn.id).answer.text == "Once upon")
        await session.stop(turn.id)
        await rig.model.requests[1].closed
        await ask(session, "three")
        await ask(session, "four")
    assert sent(rig.model) == ["one", "First.", "two", "Once upon", "three", "Next.", "four"]


async def test_stop_cancels_a_tool_and_its_call_gets_a_stand_in(rig):
    started, cancelled = asyncio.Event(), asyncio.Event()

    async def slow() -> str:
        """Never ends."""
        started.set()
        try:
            await asyncio.Future()
        finally:
            cancelled.set()

    rig.model.add(["Wait.", Call("slow")], "Next.")
    async with chat(rig.agent(tools=[slow])) as session:
        turn = await session.send("one")
        await started.wait()
        await session.stop(turn.id)
        await cancelled.wait()
        assert (await ask(session, "two")).state == "completed"
    assert "interrupted" in str(sent(rig.model))


async def test_the_agent_closes_cleanly_at_every_event(rig, weather):
    first = [Reasoning("Hm."), "Looking.", Call("weather", {"city": "Oslo"})]
    rig.model.add(lambda request: "Wet." if request.messages[-1]["role"] == "tool" else first)
    agent = rig.agent(tools=[weather])
    request = Request(Message([Part("0", "text", "Weather?")]))
    total = len([event async for event in agent(request)])
    tasks = asyncio.all_tasks()
    for count in range(1, total):
        async with aclosing(agent(request)) as events:
            for _ in range(count):
                await anext(events)
    assert total > 8
    if left := asyncio.all_tasks() - tasks:
        assert not (await asyncio.wait(left, timeout=10))[1]


@pytest.mark.parametrize("end", [Cut(), Reset()], ids=["cut", "reset"])
async def test_a_cut_stream_fails_and_is_left_out_of_the_next_turn(rig, end):
    rig.model.add(["Half", end], "Whole.")
    async with chat(rig.agent()) as session:
        turn = await ask(session, "one")
        await ask(session, "two")
    assert (turn.state, turn.error.code) == ("failed", "truncated")
    assert sent(rig.model) == ["two"]


async def test_a_server_that_gives_no_finish_reason_can_be_allowed(rig):
    rig.model.add(["All of it.", Cut()])
    assert (await run(rig.agent(require_finish=False), "Hi")).state == "completed"


@pytest.mark.parametrize(
    "reply",
    [
        Reply(Call("weather", '{"city": "Os'), Cut()),
        Reply(Call("weather", ""), Cut()),
        Reply(Call("weather", '{"city": "Os'), finish="length"),
        Reply(Call("weather", ""), finish="length"),
        Reply(Call("weather", '{"city": "Os'), finish="content_filter"),
    ],
)
async def test_a_cut_call_never_runs(rig, weather, done, reply):
    rig.model.add(reply, "Wet.")
    turn = await run(rig.agent(tools=[weather]), "Weather?")
    assert (turn.state, turn.error.code, done) == ("failed", "truncated", [])


@pytest.mark.parametrize("arguments", ['{"city": "Os', "city=Oslo"])
async def test_broken_arguments_are_never_repaired_or_run(rig, weather, done, arguments):
    rig.model.add(Call("weather", arguments), "Sorry.")
    turn = await run(rig.agent(tools=[weather]), "Weather?")
    told = turn.error.message if turn.error else turn.answer.parts[0].call.result
    assert ("JSON" in told, done) == (True, [])


async def test_a_call_of_an_unknown_tool_is_shown_as_failed(rig, weather):
    rig.model.add(Call("forecast"), "Sorry.")
    turn = await run(rig.agent(tools=[weather]), "Weather?")
    assert (turn.state, calls(turn)) == ("completed", [("{}", "failed")])


async def test_a_retry_does_not_repeat_a_finished_call(rig, weather, done):
    rig.model.add(Call("weather", {"city": "Oslo"}), Failure(500), "Wet.")
    async with chat(rig.agent(tools=[weather])) as session:
        failed = await ask(session, "Weather?")
        retried = await ask(session, Prompt("Weather?", parent=None))
    assert (failed.state, retried.state, done) == ("failed", "completed", ["Oslo"])
    assert list(filter(None, sent(rig.model))) == ["Weather?", "Rain in Oslo"]


async def test_a_refusal_names_its_cause_and_hides_the_key(rig):
    rig.model.add(Failure(401, "Incorrect API key: sk-proj-abc123"))
    error = (await run(rig.agent(), "Hi")).error
    expected = "The model server answered 401: Incorrect API key: [hidden]. Check the API key."
    assert (error.code, error.message) == ("provider_error", expected)


async def test_history_is_bounded_by_whole_turns(rig):
    rig.model.add("Noted.")
    prompts = [f"{number} " + "x" * 500 for number in range(8)]
    async with chat(rig.agent(context_window=800)) as session:
        turns = [await ask(session, prompt) for prompt in prompts]
    kept = sent(rig.model)[::2]
    assert 1 < len(kept) < 5
    assert kept == prompts[-len(kept) :]
    told = turns[-1].answer.metadata
    assert (told["context_window"], told["context_from"]) == (800, turns[-len(kept)].id)
    assert "context_from" not in turns[1].answer.metadata


async def test_an_overflow_is_tried_once_more_with_less_history(rig):
    too_long = Failure(400, "This exceeds the context window.")
    rig.model.add(lambda request: too_long if len(request.messages) > 8 else "Noted.")
    turn = await run(rig.agent(), *(f"{number} " + "x" * 500 for number in range(5)))
    assert (turn.state, len(rig.model.requests)) == ("completed", 6)


async def test_attachments_reach_the_model_in_later_turns_too(rig):
    files = [Attachment("notes.txt", b"milk"), Attachment("dot.png", PNG)]
    rig.model.add("Seen.")
    await run(rig.agent(), Prompt("Look", attachments=files), "Again")
    first = str(sent(rig.model))
    assert "milk" in first
    assert f"data:image/png;base64,{b64encode(PNG).decode()}" in first


async def test_resources_are_held_for_the_life_of_the_app(rig):
    life = []

    @asynccontextmanager
    async def resource():
        life.append("open")
        yield
        life.append("closed")

    async with chat(rig.agent(resources=[resource()])) as session:
        await ask(session, "one")
        await ask(session, "two")
        assert life == ["open"]
    assert life == ["open", "closed"]


@with_approvals
async def test_only_the_approved_call_runs_and_only_once(rig, weather, delete, done):
    asked = [Call("delete", {"path": path}) for path in "ab"]
    rig.model.add([Call("weather", {"city": "Oslo"}), *asked], "Done.")
    async with chat(rig.agent(tools=[weather], guarded=[delete])) as session:
        turn = await ask(session, "Tidy up")
        assert (turn.state, set(done) & {"a", "b"}) == ("waiting", set())
        for part, approved in zip(turn.answer.undecided, (True, False), strict=True):
            await session.decide(turn.id, part.id, approved)
        turn = await session.settled(turn.id)
        assert (await ask(session, "Thanks")).state == "completed"
    assert [state for _, state in calls(turn)] == ["done", "done", "declined"]
    assert (turn.state, turn.answer.text, sorted(done)) == ("completed", "Done.", ["Oslo", "a"])
    assert len(turn.answer.requests) == 2
    assert "Deleted a" in sent(rig.model)


@with_approvals
async def test_a_turn_that_waits_outlives_its_backend(rig, delete, done, store):
    rig.model.add(Call("delete", {"path": "a"}), "Done.")
    async with connect(rig.agent(guarded=[delete]), store=store) as backend:
        before = Chat(backend)
        turn = await before.once(await before.send("Tidy up"), lambda turn: turn.state == "waiting")
    async with connect(rig.agent(guarded=[delete]), store=store) as backend:
        await backend.decide(before.id, turn.id, turn.answer.undecided[0].id, True)
        turn = await Chat(backend, before.id).once(turn, lambda turn: turn.ended)
    assert (turn.answer.text, done) == ("Done.", ["a"])


@with_approvals
async def test_a_turn_can_wait_twice(rig, delete, done):
    rig.model.add(Call("delete", {"path": "a"}), Call("delete", {"path": "b"}), "Done.")
    turn = await run(rig.agent(guarded=[delete]), "Tidy up", approve=True)
    assert (turn.state, done) == ("completed", ["a", "b"])


@with_approvals
async def test_a_new_prompt_drops_the_call_that_waits(rig, delete, done):
    rig.model.add("Hello.", Call("delete", {"path": "a"}), "Fine.")
    async with chat(rig.agent(guarded=[delete])) as session:
        await ask(session, "Hi")
        await ask(session, "Tidy up")
        assert (await ask(session, "No, don't")).state == "completed"
    assert (done, sent(rig.model).count("Tidy up")) == ([], 1)
    assert "This call was not run." in sent(rig.model)


@pytest.mark.parametrize(
    ("module", "library", "extra"),
    [
        ("maf", "agent_framework", "maf"),
        ("pydantic_ai", "pydantic_ai", "pydantic-ai"),
        ("langgraph", "langchain_core", "langgraph"),
    ],
)
def test_a_missing_extra_says_how_to_install_it(module, library, extra):
    code = f"import sys; sys.modules[{library!r}] = None; import inkset.agents.frameworks.{module}"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert f'pip install ".[{extra}]"' in ran.stderr
