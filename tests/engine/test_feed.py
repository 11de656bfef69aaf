"""Readers come, go and stall, and the turn does not care."""

import asyncio
from contextlib import aclosing, closing

from inkset import App, Custom, Limits, Reducer, Session, TextDelta
from inkset.conversation.following import AnswerText, TurnFollower
from inkset.engine.shifts import SHIFT_TURNS
from inkset.testing import Pause, connect
from tests.support.agents import Script
from tests.support.chats import Chat, begin
from tests.support.waiting import until


async def first_batch(chat, position):
    async with aclosing(chat.backend.read(chat.id, position)) as batches:
        return await anext(batches)


async def test_a_reader_that_comes_before_the_first_turn_gets_every_event(open_chat):
    chat = await open_chat(Script())
    other = await open_chat(Script(), chat.id)
    async with aclosing(other.backend.read(chat.id)) as batches:
        assert (await anext(batches)).snapshot.turns == []
        await chat.send("hi")
        types = []
        while "turn_ended" not in types:
            types += (event.type for event in (await anext(batches)).events)
    assert types == ["turn_accepted", "renamed", "turn_started", "text_delta", "turn_ended"]


async def test_a_dropped_reader_resumes_with_no_gap_and_nothing_doubled(open_chat):
    first, second = Pause(), Pause()
    chat = await open_chat(Script(go=["one ", first, "two", second]))
    turn = await chat.shown("go")
    held = await first_batch(chat, None)
    assert (await first_batch(chat, held.position)).events == ()
    first.release()
    await chat.once(turn, lambda turn: turn.answer.text == "one two")
    assert (await first_batch(chat, held.position)).events == [TextDelta("two")]


async def test_a_position_that_was_folded_away_or_never_was_gets_a_snapshot(open_chat):
    chat = await open_chat(Script(go=["one ", Custom("acme:quota", 3), "two"]))
    turn = await chat.ask("go")
    await until(lambda: is_snapshot(chat, 2))
    for position in (2, 10**9):
        assert (await first_batch(chat, position)).snapshot.turns == [turn]
    assert turn.answer.custom[0].data == 3


async def is_snapshot(chat, position):
    return (await first_batch(chat, position)).snapshot is not None


async def test_a_format_that_only_appends_gets_the_missing_suffix(open_chat):
    pause = Pause()
    chat = await open_chat(Script(go=["one ", pause, "two"]))
    accepted = await chat.send("go")
    follower, text = TurnFollower(chat.backend, chat.id, accepted), AnswerText()
    async with aclosing(follower.changes()) as changes:
        while not (start := text.advance(follower.turn)):
            await anext(changes)
    pause.release()
    await until(lambda: is_snapshot(chat, accepted.position))
    rest = [text.advance(follower.turn) async for _ in follower.changes()]
    assert (start, rest, follower.turn.state) == ("one ", ["two"], "completed")


async def test_a_stalled_socket_slows_neither_the_turn_nor_other_readers(open_chat):
    chat = await open_chat(Script(go=["x" * 100_000] * 120))
    with closing(begin(chat.backend.url, "GET", f"/api/conversations/{chat.id}/events")) as stalled:
        assert stalled.getresponse().status == 200
        turn = await chat.backend.ask("go", chat.id)
        assert (turn.state, len(turn.answer.text)) == ("completed", 12_000_000)


async def test_a_reader_that_fell_far_behind_catches_up_exactly():
    pieces = [f"{number:06}" * 12_000 for number in range(80)]
    async with connect(Script(go=pieces)) as backend:
        chat, reducer = Chat(backend), Reducer()
        async with aclosing(backend.read(chat.id)) as batches:
            await anext(batches)
            await chat.ask("go")
            batch = await anext(batches)
    for event in batch.events:
        reducer.apply(event)
    caught_up = batch.snapshot or reducer.conversation
    assert caught_up.turns[0].answer.text == "".join(pieces)


async def test_many_turns_at_once_keep_their_own_text(open_chat):
    async def counter(request):
        for number in range(20):
            yield f"{request.text}{number} "
            await asyncio.sleep(0.005)

    client = (await open_chat(counter)).backend
    turns = await asyncio.gather(*(client.ask(f"t{number}-") for number in range(60)))
    for number, turn in enumerate(turns):
        assert turn.answer.text == "".join(f"t{number}-{each} " for each in range(20))


async def test_deleting_a_conversation_stops_its_turn_and_empties_its_readers(open_chat):
    agent = Script(go=["text", Pause()])
    chat = await open_chat(agent)
    other = await open_chat(agent, chat.id)
    await chat.shown("go")
    async with Session(chat.backend, chat.id) as session:
        await other.backend.delete(chat.id)
        await until(lambda: not session.conversation.turns and agent.finished)
        assert (await session.settled((await session.send("anew")).id)).parent is None


async def test_readers_that_join_together_each_get_an_exact_copy_of_their_own():
    async def counter(request):
        for number in range(300):
            yield f"{number} "
            await asyncio.sleep(0.001)

    async def join(backend, chat, turn):
        async with Session(backend, chat.id, pacing=None) as session:
            return (await session.settled(turn.id)).answer.text

    async with connect(counter) as backend:
        turn = await (chat := Chat(backend)).shown("go")
        texts = await asyncio.gather(*(join(backend, chat, turn) for _ in range(30)))
    assert set(texts) == {"".join(f"{number} " for number in range(300))}


async def test_in_a_crowd_of_several_shifts_all_text_is_shown_before_its_turn_ends():
    async def stalling(request):
        yield "first, "
        await asyncio.sleep(0.01)  # so that only a tick commits the rest
        yield request.text
        await asyncio.Event().wait()

    async def converse(chat, prompt):
        return await chat.once(await chat.send(prompt), lambda turn: prompt in turn.answer.text)

    limits = Limits(running_turns_per_user=3 * SHIFT_TURNS, shutdown_seconds=0.1)
    async with connect(App(stalling, limits=limits)) as backend:
        prompts = [f"t{number}" for number in range(3 * SHIFT_TURNS)]
        turns = await asyncio.gather(*(converse(Chat(backend), each) for each in prompts))
    assert [turn.answer.text for turn in turns] == [f"first, {each}" for each in prompts]
