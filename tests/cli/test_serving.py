"""`inkset serve`: its options, its store, and its workers."""

import asyncio
import os
import re
import signal
import socket

import psutil
import pytest

from inkset import new_id
from inkset.testing import ScriptedModel
from tests.support.agents import Script
from tests.support.chats import chat_at, fetch
from tests.support.needs import ROOT
from tests.support.processes import Server, inkset
from tests.support.waiting import until

ECHO = (
    "from inkset import App\nasync def echo(request):\n    yield request.text\nchat = App(echo)\n"
)


def answer(server, message):
    body = {"sessionId": new_id(), "message": message}
    return fetch(server.url, "POST", "/discussion", body).json()["message"]


def test_an_option_beats_its_variable_and_each_key_goes_only_to_its_own_server(monkeypatch):
    with ScriptedModel() as model:
        for name, value in {
            "INKSET_MODEL": "openai:from-variable",
            "INKSET_BASE_URL": model.url,
            "INKSET_TEMPERATURE": "0.5",
            "INKSET_API_KEY": "ours",
            "OPENAI_API_KEY": "theirs",
        }.items():
            monkeypatch.setenv(name, value)
        with Server("--temperature", "0.25", "--instructions", "Be brief.") as server:
            assert answer(server, "hi") == "You said: hi"
            assert f"stored in {os.environ['XDG_DATA_HOME']}" in server.log
    [request] = model.requests
    assert (request.body["model"], request.body["temperature"]) == ("from-variable", 0.25)
    assert request.messages[0]["content"] == "Be brief."
    assert request.headers["Authorization"] == "Bearer ours"


@pytest.mark.parametrize("target", ["mine.py", "mine:chat"])
def test_an_app_of_your_own_keeps_its_store_in_the_working_folder(target, tmp_path):
    (tmp_path / "mine.py").write_text(ECHO)
    with Server(target, cwd=tmp_path) as server:
        assert answer(server, " hi ") == " hi "
        assert f"stored in {tmp_path}/.inkset/conversations.db" in server.log


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.py"], "There is no file missing.py"),
        (["missing:app"], "There is no module missing"),
        (["mine.py:other"], "no App named other"),
        (["mine.py", "--temperature", "1"], "--temperature is for the built-in assistant"),
        (["mine.py", "--store", "mysql://localhost/a"], "A store is a file or postgresql"),
        (["mine.py", "--store", "mine.py"], "not a database"),
        (["mine.py", "--store", "mine.py", "--workers", "2"], "not a database"),
        (["mine.py", "--workers", "0"], "--workers"),
        (["--model", "gpt"], "openai:"),
    ],
)
def test_a_start_that_cannot_work_names_its_cause(arguments, cause, tmp_path):
    (tmp_path / "mine.py").write_text(ECHO)
    done = inkset("serve", *arguments, "--port", "0", cwd=tmp_path, text=True)
    assert done.returncode != 0
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_a_port_that_is_taken_is_named(tmp_path):
    (tmp_path / "mine.py").write_text(ECHO)
    with Server("mine.py", cwd=tmp_path) as first:
        second = inkset("serve", "mine.py", "--port", first.port, cwd=tmp_path, text=True)
    assert f"Can't listen on 127.0.0.1:{first.port}" in second.stderr


def workers_of(server):
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


async def test_workers_share_a_store_replace_their_dead_and_end_with_their_parent(each_store):
    arguments = ("tests.support.slow_app:app", "--store", each_store, "--workers", 2)
    with Server(*arguments, cwd=ROOT) as server:
        await until(lambda: server.log.count("stored in") == 2)
        async with chat_at(server.url) as chat:
            turns = await asyncio.gather(*(chat.send(str(number)) for number in range(8)))
            await asyncio.gather(*(chat.once(turn, lambda turn: turn.ended) for turn in turns))
            assert await chat.states() == ["completed"] * 8
            turn = await chat.shown("count")
            for worker in workers_of(server):
                worker.kill()
            assert (await chat.once(turn, lambda turn: turn.ended)).error.code == "crashed"
            assert (await chat.ask("again")).state == "completed"
        workers = workers_of(server)
        server.kill(signal.SIGKILL)
        await until(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))


IMPATIENT = """
import gc
from inkset import App, Limits

async def agent(request):
    yield f"{gc.get_threshold()[0]} {gc.get_freeze_count() > 0}"

app = App(agent, limits=Limits(sender_seconds=0.5))
"""


def test_a_worker_is_set_up_as_a_lone_process_is(tmp_path):
    (tmp_path / "mine.py").write_text(IMPATIENT)
    answers = []
    for workers in (1, 2):
        with Server("mine.py", "--workers", workers, cwd=tmp_path) as server:
            answers.append(answer(server, "hi"))
            # The default limit, of 30 s, would outlast this time-out.
            with socket.create_connection(("127.0.0.1", server.port), timeout=20) as silent:
                assert silent.recv(1) == b""
    assert answers[0] == answers[1]


async def test_terminating_the_web_command_shuts_its_own_backend_down(store, serve):
    with Server("--app", "tests.support.slow_app:app", "--store", store, command="web") as server:
        backend = re.search(r'<base href="([^"]+)"', fetch(server.url, "GET", "/").body.decode())[1]
        async with chat_at(backend) as chat:
            turn = await chat.shown("count")
        assert server.kill(signal.SIGTERM) == 0
    async with chat_at(serve(Script()), chat.id) as chat:
        assert (await chat.saved(turn)).error.code == "shutting_down"
