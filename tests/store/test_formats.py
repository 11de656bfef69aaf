"""What a release stored opens in every later one. Each format keeps a sample in `tests/data/`."""

import shutil

import pytest

from inkset.store.copying import copy_store
from inkset.store.migrations import MIGRATIONS
from inkset.testing import connect
from tests.support.chats import Chat
from tests.support.needs import DATA


async def recalling(request):
    yield f"{request.state} {[turn.prompt.text for turn in request.history]}"


@pytest.mark.parametrize("format", range(1, len(MIGRATIONS) + 1))
async def test_a_store_of_each_format_opens_whole_and_goes_on(format, each_store, tmp_path):
    sample = shutil.copy(DATA / f"format-{format}.db", tmp_path)
    if each_store.startswith("postgresql:"):
        copy_store(sample, sample := each_store)
    async with connect(recalling, store=sample, user="ada") as backend:
        chat = Chat(backend, "1" * 32)
        first, second, edit, waiting = (await backend.snapshot(chat.id)).turns
        assert [part.text for part in first.answer.parts] == ["Hmm.", "Noted: crème 🖋️"]
        assert (second.parent, edit.parent, waiting.parent) == (first.id, first.id, edit.id)
        assert await backend.file(chat.id, first.prompt.files[0].attributes["file"]) == b"notes"
        [found] = (await backend.conversations("東京")).conversations
        assert (found.title, found.turn) == ("Kept", edit.id)
        await backend.decide(chat.id, waiting.id, "deploy", True)
        resumed = await chat.once(waiting, lambda turn: turn.ended)
        assert resumed.answer.text == "paused ['crème', '東京']"
        branch = await chat.ask("more", parent=second.id)
        assert branch.answer.text == "['crème', 'thé'] ['crème', 'thé']"
