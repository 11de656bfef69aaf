"""Real processes that are killed, frozen, shut down or denied their disk."""

import os
import resource
import signal
from contextlib import aclosing

import pytest

from inkset import InksetError, Session, TextDelta
from inkset.conversation.following import TurnFollower
from tests.support.chats import chat_at, fetch
from tests.support.needs import ROOT
from tests.support.processes import Server
from tests.support.waiting import until


def server_on(store):
    return Server("tests.support.slow_app:app", "--store", store, cwd=ROOT)


def shown(session):
    return "".join(turn.answer.text for turn in session.conversation.turns[-1:])


async def test_after_kill_9_the_conversation_goes_on_with_all_that_was_shown(each_store):
    with server_on(each_store) as server:
        async with chat_at(server.url) as chat, Session(chat.backend, chat.id) as session:
            await chat.ask("one")
            turn = await chat.send("count")
            await until(lambda: len(shown(session)) > 1000)
            server.kill()
            await until(lambda: session.link == "lost")
            seen = shown(session)
            server.start()
            ended = await session.settled(turn.id)
            assert (ended.state, ended.error.code) == ("failed", "crashed")
            assert ended.answer.text.startswith(seen)
            assert await chat.saved(turn) == ended
            assert (await chat.ask("two")).answer.text == "['one'] ['one']"


async def test_a_survivor_notices_a_crash_by_itself(each_store):
    with server_on(each_store) as doomed, server_on(each_store) as survivor:
        async with chat_at(doomed.url) as there, chat_at(survivor.url, there.id) as here:
            turn = await there.shown("count")
            doomed.kill()
            assert (await here.once(turn, lambda turn: turn.ended)).error.code == "crashed"


async def test_a_waiting_turn_outlives_a_crash(each_store):
    with server_on(each_store) as server:
        async with chat_at(server.url) as chat:
            turn = await chat.once(await chat.send("approve"), lambda turn: turn.state == "waiting")
            server.kill()
            server.start()
            await chat.backend.decide(chat.id, turn.id, "approve", True)
            assert (await chat.once(turn, lambda turn: turn.ended)).answer.text == "approve:True"


async def test_a_frozen_owner_can_be_stopped_and_then_writes_nothing_more(postgres):
    store = postgres.new_database()
    with server_on(store) as frozen, server_on(store) as other:
        async with chat_at(frozen.url) as there, chat_at(other.url, there.id) as here:
            turn = await there.shown("count")
            frozen.process.send_signal(signal.SIGSTOP)
            stopped = await here.stop(turn)
            frozen.process.send_signal(signal.SIGCONT)
            assert (await there.ask("next")).state == "completed"
            assert stopped.state == "stopped"
            assert await here.saved(turn) == stopped


async def test_a_backend_goes_on_after_its_database_crashes(postgres):
    with server_on(postgres.new_database()) as server:
        async with chat_at(server.url) as chat, Session(chat.backend, chat.id) as session:
            turn = await chat.shown("count")
            postgres.crash()
            try:
                await until(lambda: session.link == "lost")
                seen = shown(session)
            finally:
                postgres.start()
            ended = await session.settled(turn.id)
            assert (ended.state, ended.answer.text[: len(seen)]) == ("failed", seen)
            assert (await chat.ask("next")).state == "completed"


async def test_shutdown_fails_a_long_turn_and_tells_its_reader(store):
    with server_on(store) as server:
        async with chat_at(server.url) as chat:
            events = []
            async for event in chat.backend.stream("count", chat.id):
                if isinstance(event, TextDelta) and not events:
                    server.process.terminate()
                events += [event] if events or isinstance(event, TextDelta) else []
            assert server.process.wait() == 0
            assert (events[-1].state, events[-1].error.code) == ("failed", "shutting_down")
            server.start()
            [turn] = (await chat.backend.snapshot(chat.id)).turns
            assert turn.answer.text == "".join(event.text for event in events[:-1])


async def test_an_end_that_was_never_read_is_unconfirmed(store):
    with server_on(store) as server:
        async with chat_at(server.url, patience=0.2) as chat:
            follower = TurnFollower(chat.backend, chat.id, await chat.shown("count"))
            async with aclosing(chat.backend.follow(follower)) as changes:
                await anext(changes)
                server.kill()
                with pytest.raises(InksetError) as error:
                    [_ async for _ in changes]
    assert (error.value.code, follower.turn.state) == ("unconfirmed", "running")


@pytest.mark.skipif(
    not hasattr(resource, "prlimit"), reason="only Linux can shrink a process's disk"
)
async def test_a_full_disk_fails_the_turn_says_so_and_resets_nothing(store):
    with server_on(store) as server:
        async with chat_at(server.url) as chat, Session(chat.backend, chat.id) as session:
            await chat.ask("one")
            turn = await chat.shown("count")
            full = os.stat(f"{store}-wal").st_size
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (full, -1))
            await until(lambda: session.link == "lost")
            assert "disk" in session.problem.message
            refusal = fetch(
                server.url, "POST", "/discussion", {"sessionId": "0" * 32, "message": "x" * 4000}
            )
            assert (refusal.status, refusal.json()["error"]["code"]) == (502, "store_failed")
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
            ended = await session.settled(turn.id)
            assert (ended.state, ended.error.code) == ("failed", "store_failed")
            assert await chat.saved(turn) == ended
            assert (await chat.ask("two")).answer.text == "['one'] ['one']"
