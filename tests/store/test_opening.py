"""A store opens whole, or says why not and changes nothing."""

import asyncio
import os
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from inkset import Attachment, InksetError
from inkset.conversation.export import export
from inkset.store import migrations
from inkset.store.store import Store, database_at
from inkset.testing import Pause
from tests.support.agents import Script
from tests.support.chats import Chat, chat_at
from tests.support.processes import inkset


def change(location, sql, *values):
    with closing(database_at(location)) as database:
        db = database.open()
        with db.transaction("write"):
            return db.run(sql, *values)


async def test_only_its_owner_can_read_the_store(serve, store):
    async with chat_at(serve(Script())) as chat:
        await chat.ask("hi")
    paths = [Path(store).parent, *Path(store).parent.rglob("*")]
    assert len(paths) > 4
    assert [path for path in paths if stat.S_IMODE(os.stat(path).st_mode) & 0o077] == []


def test_a_newer_format_is_refused_with_both_numbers(each_store):
    change(each_store, "INSERT INTO inkset_format VALUES (99)")
    with pytest.raises(InksetError, match="format 99, and this Inkset reads up to 1") as error:
        database_at(each_store).open()
    assert error.value.code == "store_too_new"


def test_a_migration_applies_once_and_a_failed_one_changes_nothing(each_store, monkeypatch):
    released = migrations.MIGRATIONS
    change(each_store, "INSERT INTO files VALUES ('c', 'f', ?)", b"kept")
    monkeypatch.setattr(migrations, "MIGRATIONS", [*released, "DELETE FROM files; NONSENSE"])
    with pytest.raises(InksetError):
        database_at(each_store).open()
    monkeypatch.setattr(migrations, "MIGRATIONS", [*released, "ALTER TABLE files ADD later TEXT"])
    for _ in range(2):
        assert change(each_store, "SELECT data, later FROM files") == [(b"kept", None)]


async def test_backends_that_start_together_migrate_once(each_store):
    async def versions():
        async with Store.open(each_store) as store:
            return await store.read(lambda db: db.run("SELECT * FROM inkset_format"))

    assert await asyncio.gather(*(versions() for _ in range(5))) == [[(1,)]] * 5


def test_a_file_that_is_no_store_is_left_as_it_is(tmp_path):
    (path := tmp_path / "notes.txt").write_text("my notes " * 500)
    with pytest.raises(InksetError, match=r"notes\.txt.*not a database"):
        database_at(path).open()
    assert path.read_text() == "my notes " * 500


def test_a_store_that_cannot_be_written_says_so(store):
    change(store, "SELECT 1")
    with open(store, "r+b") as file:  # a header that says "read only", which binds root too
        file.seek(18)
        file.write(b"\x03")
    with pytest.raises(InksetError) as error:
        change(store, "DELETE FROM turns")
    assert error.value.code == "store_read_only"


@pytest.mark.parametrize(
    "url", ["postgresql://ada:hunter2@127.0.0.1:1/chat", "postgresql://ada:hunter2%zz@/"]
)
def test_an_error_about_postgresql_never_holds_the_password(url):
    with pytest.raises(InksetError) as error:
        database_at(url).open()
    assert "hunter2" not in error.value.message


@pytest.mark.parametrize("table", ["turns SET record", "states SET data"])
async def test_a_corrupt_record_fails_explicitly_and_harms_no_other(open_chat, each_store, table):
    chat = await open_chat(Script(hi=[lambda request: request.save(1)]))
    await chat.ask("hi")
    await chat.backend.conversations("fold")
    change(each_store, f"UPDATE {table} = ?", b"\xff rubbish")
    assert (await chat.ask("next")).error.code == "store_corrupt"
    assert (await Chat(chat.backend).ask("fine")).state == "completed"
    assert (b"\xff rubbish",) in change(each_store, "SELECT {2} FROM {0}".format(*table.split()))


async def test_a_finished_turn_is_folded_into_one_record(serve, store):
    async with chat_at(serve(Script(go=["x" * 70_000] * 5))) as chat:
        await chat.ask("go")
        await chat.backend.conversations("fold")
    with closing(sqlite3.connect(store)) as db:
        assert db.execute("SELECT count(*) FROM log").fetchone() == (0,)
        assert db.execute("SELECT length(record) FROM turns").fetchone()[0] < 351_000


async def test_a_live_store_is_copied_whole_and_goes_on_from_there(
    serve, store, tmp_path, postgres
):
    agent = Script(save=[lambda request: request.save("kept")], slow=["so far", Pause()])
    async with chat_at(serve(agent)) as chat:
        for number in range(120):
            await chat.ask(f"word{number}")
        await chat.ask("save", attachments=[Attachment("a.txt", b"notes")])
        await chat.backend.rename(chat.id, "Harbour")
        busy = Chat(chat.backend)
        running = await busy.shown("slow")
        original = await export(chat.backend, chat.id, "json")
        moved, backup = postgres.new_database(), tmp_path / "backup.db"
        for source, target in ((store, moved), (moved, backup)):
            assert (
                b"2 conversations with 122 turns" in inkset("store", "copy", source, target).stdout
            )
        assert b"is not empty" in inkset("store", "copy", store, backup).stderr
        await busy.stop(running)
    for target in (moved, backup):
        async with chat_at(serve(agent, store=target), chat.id) as copy:
            assert await export(copy.backend, chat.id, "json") == original
            for query in ("word7", "harbour"):
                assert len((await copy.backend.conversations(query)).conversations) == 1
            interrupted = await copy.backend.turn(busy.id, running.id)
            assert (interrupted.state, interrupted.answer.text) == ("failed", "so far")
            await copy.ask("more")
            assert agent.requests[-1].state == "kept"


async def test_a_store_that_another_process_holds_delays_text_and_loses_none(serve, store):
    first, second = Pause(), Pause()
    async with chat_at(serve(Script(go=["one", first, " two", second]))) as chat:
        turn = await chat.shown("go")
        with closing(sqlite3.connect(store)) as other:
            other.execute("BEGIN IMMEDIATE")
            first.release()
            await second.reached
            for _ in range(300):  # several ticks, in which the backend goes on answering
                assert (await chat.saved(turn)).answer.text == "one"
        second.release()
        assert (await chat.once(turn, lambda turn: turn.ended)).answer.text == "one two"
