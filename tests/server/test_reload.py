"""`inkset serve --reload`, as a real process."""

from contextlib import suppress

import psutil
import pytest

from inkset import InksetError
from tests.support.chats import chat_at
from tests.support.processes import Server, inkset
from tests.support.waiting import until

APP = """
import os
from inkset import App
from words import WORD

async def agent(request):
    yield f"{WORD} {len(request.history)} {os.getpid()}"

app = App(agent)
"""


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "my.python"
    (folder / "env").mkdir(parents=True)
    (folder / "env" / "pyvenv.cfg").touch()
    (folder / "app.py").write_text(APP)
    (folder / "words.py").write_text("WORD = 'old'")
    return folder


async def answer_with(chat, word):
    async def answered():
        with suppress(InksetError):  # the process that is being replaced
            text = (await chat.ask("Hi")).answer.text
            return text.startswith(word) and text.split()

    return await until(answered)


async def test_an_edit_takes_effect_and_the_conversation_goes_on_even_past_a_typo(folder, store):
    with Server(folder / "app.py", "--reload", "--store", store) as server:
        async with chat_at(server.url) as chat:
            await answer_with(chat, "old")
            (folder / "env" / "library.py").touch()
            (folder / "words.py").write_text("WORD = 'unclosed")
            await until(lambda: "SyntaxError" in server.log)
            (folder / "words.py").write_text("WORD = 'newer'")
            _, turns, pid = await answer_with(chat, "newer")
        assert int(turns) >= 1
        assert "words.py" in server.log
        assert "library.py" not in server.log
        server.process.terminate()
        assert server.process.wait() == 0
        assert not psutil.pid_exists(int(pid))


def test_reload_takes_no_workers(folder):
    ran = inkset("serve", folder / "app.py", "--reload", "--workers", 2, "--port", 0, cwd=folder)
    assert ran.returncode != 0
    assert b"takes no --workers" in ran.stderr
