"""Lists, pages, search, files, export and delete: one suite, on both stores."""

import asyncio
import base64
import json
import sqlite3
import subprocess
from contextlib import closing
from os.path import getsize

import psycopg
import pytest

from inkset import App, Attachment, Capacity, InksetError, Limits, file_part, new_id
from inkset.conversation.export import export
from inkset.testing import connect
from tests.support.agents import Script
from tests.support.chats import Chat, chat_at, fetch
from tests.support.needs import ROOT
from tests.support.processes import Server
from tests.support.waiting import until

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
LETTER = (
    "Grüße aus München,\nwir möchten für die schöne Überraschung danken.\nBis später, tschüß!\n"
)


async def titles(backend, query=""):
    found, cursor = [], None
    while True:
        page = await backend.conversations(query, cursor)
        found += (summary.title for summary in page.conversations)
        if not (cursor := page.next):
            return found


async def test_lists_and_searches_are_paged_newest_first(open_chat):
    backend = (await open_chat(Script())).backend
    chats = [Chat(backend) for _ in range(55)]
    for number, chat in enumerate(chats):
        await chat.ask(f"topic {number}")
    await chats[0].ask("topic again")
    expected = [f"topic {number}" for number in [0, *range(54, 0, -1)]]
    assert await titles(backend) == expected
    assert sorted(await titles(backend, "topic")) == sorted(expected)


async def test_a_conversation_opens_at_its_end_and_exports_whole(open_chat):
    chat = await open_chat(Script(cut=["```py\nx = ", OSError()], chart=[file_part("c.png", PNG)]))
    for text in ["*first*", "cut", *map(str, range(40)), "chart"]:
        await chat.ask(text)
    page = await chat.backend.snapshot(chat.id)
    assert (len(page.turns), page.more, page.turns[-1].prompt.text) == (20, True, "chart")
    whole = json.loads(await export(chat.backend, chat.id, "json"))
    assert len(whole["turns"]) == 43
    assert [base64.b64decode(data) for data in whole["files"].values()] == [PNG]
    markdown = fetch(chat.backend.url, "GET", f"/api/conversations/{chat.id}/export").body.decode()
    assert markdown.startswith(
        "# \\*first\\*\n\n## You\n\n*first*\n\n## Assistant\n\necho *first*\n"
    )
    assert "```py\nx = \n```\n\n*Failed: " in markdown


async def test_search_ignores_case_and_accents_and_reads_scripts_without_spaces(open_chat):
    backend = (await open_chat(Script())).backend
    texts = [
        "Crème Brûlée in Łódź",
        "明天东京的天气很好",
        "서울은 맑음",
        "Straße snake_case",
        "हिन्दी भाषा",
    ]
    for text in texts:
        await Chat(backend).ask(text)
    found = {
        "creme BRULEE": 0, "cre\u0300me": 0, "lodz": 0, "brul": 0, "东京": 1, "好": 1,
        "天气很好": 1, "서울": 2, "STRASSE": 3, "snake_case": 3, "हिन्दी": 4,
    }  # fmt: skip
    for query, index in found.items():
        assert await titles(backend, query) == [texts[index]], query
    for query in ["京东", "creme 东京", '" OR 1 -- * ( NEAR', "' | !:*", "\x00", "%"]:
        assert await titles(backend, query) == [], query
    [hit] = (await backend.conversations("lodz")).conversations
    assert hit.excerpt == texts[0]


async def test_a_new_title_is_listed_and_found_in_place_of_the_last(open_chat):
    chat = await open_chat(Script())
    await chat.ask("hello")
    await chat.backend.rename(chat.id, "Draft")
    await chat.backend.rename(chat.id, "  Harbour\x00\nnotes ")
    await chat.ask("again")
    assert await titles(chat.backend) == await titles(chat.backend, "harbour") == ["Harbour notes"]
    assert await titles(chat.backend, "draft") == []


async def test_a_deleted_conversation_cannot_be_listed_found_or_read(open_chat):
    chat = await open_chat(Script())
    turn = await chat.ask("zanzibar", attachments=[Attachment("a.png", PNG)])
    assert await titles(chat.backend, "zanzibar")
    await chat.backend.delete(chat.id)
    assert await titles(chat.backend) == await titles(chat.backend, "zanzibar") == []
    file = turn.prompt.files[0].attributes["file"]
    for read in (
        chat.saved(turn),
        chat.backend.snapshot(chat.id),
        chat.backend.file(chat.id, file),
    ):
        with pytest.raises(InksetError, match="no "):
            await read


@pytest.mark.parametrize("backing_up", [False, True])
async def test_deleting_leaves_no_trace_in_the_sqlite_files(store, backing_up):
    def on_disk():
        # In another process: closing the file here would drop our connection's locks.
        files = [store, f"{store}-wal"]
        return subprocess.run(["cat", *files], check=True, capture_output=True).stdout

    with Server("tests.support.slow_app:app", "--store", store, cwd=ROOT) as server:
        async with chat_at(server.url) as chat:
            await chat.ask("zanzibar " * 900, attachments=[Attachment("a.txt", b"zanzibar notes")])
            for _ in range(8):  # an index that takes several steps to merge
                await Chat(chat.backend).ask(
                    " ".join(["survivor", *(new_id() for _ in range(9000))])
                )
            assert await titles(chat.backend, "zanzibar")
            with closing(sqlite3.connect(store)) as db:
                db.execute("BEGIN" if backing_up else "SELECT 1")
                [(record,), *_] = db.execute("SELECT record FROM turns ORDER BY number")
                assert record[20:60] in on_disk()
                await chat.backend.delete(chat.id)
                assert (await Chat(chat.backend).ask("meanwhile")).state == "completed"
                db.rollback()
                await until(lambda: not db.execute("SELECT * FROM erasing").fetchall())
            left = on_disk()
            assert (b"survivor" in left, b"anzibar" in left, record[20:60] in left) == (
                True,
                False,
                False,
            )


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]
)
async def test_a_text_file_reaches_the_agent_as_the_same_text(serve, encoding, ending):
    async def reader(request):
        yield (await request.read(request.prompt.files[0])).decode()

    async with chat_at(serve(reader)) as chat:
        data = LETTER.replace("\n", ending).encode(encoding)
        assert (
            await chat.ask("", attachments=[Attachment("brief.txt", data)])
        ).answer.text == LETTER


async def test_a_megabyte_of_marks_or_backticks_is_searched_and_exported():
    """Each once took minutes, so the tests' own time limit is what would fail this."""
    async with connect(Script()) as backend:
        chat = Chat(backend)
        await chat.ask("zalgo" + "\u0301" * 250_000 + "\u0316" * 250_000)
        await chat.ask("`" * 1_000_000 + "x`")
        assert await titles(backend, "zalgo")
        assert len(await export(backend, chat.id, "markdown")) > 4_000_000


@pytest.mark.parametrize(
    ("name", "data", "code"),
    [
        ("photo.png", PNG, "unsupported"),
        ("paper.pdf", b"%PDF-1.4\nplain enough", "unsupported"),
        ("program.bin", bytes(range(256)) * 20, "unsupported"),
        ("huge.txt", b"x" * (20 * 2**20 + 1), "too_large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_file_that_the_model_cannot_take_is_refused_by_name(serve, name, data, code):
    class Blind(Script):
        async def capacity(self):
            return Capacity(images=False)

    async with chat_at(serve(Blind())) as chat:
        with pytest.raises(InksetError, match=name) as error:
            await chat.send("look", attachments=[Attachment(name, data)])
        assert (error.value.code, await titles(chat.backend)) == (code, [])


async def test_a_file_is_stored_once_and_served_so_that_no_browser_runs_it(open_chat):
    page = b"<script>alert(1)</script>"
    files = [file_part("a.html", page), file_part("b.png", page), file_part("c.txt", PNG)]
    chat = await open_chat(Script(go=files))
    html, fake, image = (await chat.ask("go")).answer.parts
    assert (html.kind, fake.kind, image.kind) == ("file", "file", "image")
    assert html.attributes["file"] == fake.attributes["file"]
    for part, media_type in ((html, "application/octet-stream"), (image, "image/png")):
        path = f"/api/conversations/{chat.id}/files/{part.attributes['file']}?name=a%0d%0aX:%22y"
        headers = fetch(chat.backend.url, "GET", path).headers
        assert (headers["content-type"], headers["x-content-type-options"]) == (
            media_type,
            "nosniff",
        )
        assert headers["content-disposition"] == "attachment; filename*=UTF-8''a%0D%0AX%3A%22y"
        assert "sandbox" in headers["content-security-policy"]


async def test_postgresql_reads_a_few_rows_for_each_lookup_in_a_long_conversation(postgres):
    def rows_a_scan():
        with psycopg.connect(store) as db:
            sums = "SELECT sum(idx_scan), sum(idx_tup_read) FROM pg_stat_user_indexes"
            [(scans, rows)] = db.execute(f"{sums} WHERE relname = 'turns'")
        return scans > 10_000 and rows / scans

    async with connect(Script(), store=(store := postgres.new_database())) as backend:
        chat = Chat(backend)
        for _ in range(150):
            await chat.ask("hi")
    assert await until(rows_a_scan) < 10


async def test_sqlites_write_ahead_log_stays_short_through_a_long_answer(store):
    sizes = []

    async def long(request):
        for _ in range(200):
            yield "x" * 100_000
            sizes.append(await asyncio.to_thread(getsize, f"{store}-wal"))

    async with connect(App(long, limits=Limits(answer_characters=10**8)), store=store) as backend:
        await Chat(backend).send("go")
        await until(lambda: len(sizes) == 200)  # reading the turn would hold the log in place
    assert max(sizes) < 12_000_000
