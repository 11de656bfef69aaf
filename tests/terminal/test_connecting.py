"""Which backend a client uses."""

import os
import socket
from urllib.parse import urlsplit

import pytest

from inkset import Client, InksetError, new_id
from inkset.cli import connecting
from inkset.cli.options import BackendOptions
from tests.support.agents import Script
from tests.support.processes import inkset


@pytest.fixture
def silent_port():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def by_default(monkeypatch, tmp_path):
    """Moves the default address, so that no test meets a developer's own backend."""
    monkeypatch.setenv("INKSET_APP", "tests.support.slow_app:app")
    monkeypatch.setattr(connecting, "start_logging", lambda level: None)
    monkeypatch.setattr("tests.support.slow_app.app.store", str(tmp_path / "own.db"))

    def move(port):
        monkeypatch.setattr(connecting, "DEFAULT_PORT", port)
        monkeypatch.setattr(connecting, "DEFAULT_URL", f"http://localhost:{port}")

    return move


def test_a_backend_at_the_default_address_is_used(backend, by_default):
    url = backend(Script())
    by_default(urlsplit(url).port)
    with connecting.connected(None, None) as (client, _):
        assert client.url == url


async def test_with_nothing_there_it_runs_one_of_its_own(by_default, silent_port):
    by_default(silent_port)
    with connecting.connected(None, None) as (client, _):
        async with client:
            assert (await client.ask("Hello")).state == "completed"


def test_a_backend_option_asks_for_one_of_its_own(backend, by_default, tmp_path):
    url = backend(Script())
    by_default(urlsplit(url).port)
    with connecting.connected(None, BackendOptions(store=str(tmp_path / "b.db"))) as (client, _):
        assert client.url != url


@pytest.mark.parametrize("command", [["ask", "go"], ["chat"]])
def test_a_url_that_does_not_answer_is_an_error(command, silent_port):
    done = inkset(*command, "--url", f"http://127.0.0.1:{silent_port}", input=b"")
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"Nothing answers at" in done.stderr


def test_what_an_own_app_prints_is_no_part_of_the_answer(tmp_path):
    (tmp_path / "noisy.py").write_text(
        "from inkset import App\n"
        "print('loading')\n"
        "async def agent(request):\n"
        "    print('working')\n"
        "    yield 'answer'\n"
        "app = App(agent)\n"
    )
    done = inkset("ask", "go", "--app", "noisy.py", cwd=tmp_path, input=b"")
    assert (done.returncode, done.stdout) == (0, b"answer")
    assert done.stderr.split() == [b"loading", b"working"]


def test_the_chat_needs_a_token_once_there_are_users(backend, store):
    token = inkset("token", "add", "ada", "--store", store).stdout.decode()
    command = ["chat", "--url", backend(Script())]
    refused = inkset(*command, input=b"")
    assert (refused.returncode, refused.stdout) == (1, b"")
    assert b"token" in refused.stderr
    admitted = inkset(*command, input=b"Hello", env=os.environ | {"INKSET_TOKEN": token})
    assert b"echo Hello" in admitted.stdout
    for wrong, reason in {"wrong": b"refused the token", "two\nlines": b"is one line"}.items():
        assert reason in inkset(*command, env=os.environ | {"INKSET_TOKEN": wrong}).stderr


@pytest.mark.parametrize(
    "url", ["localhost:1", "http://", "http://[x", "http://localhost:99999", "http://localhost:1?a"]
)
def test_a_malformed_url_is_refused_with_an_example(url):
    with pytest.raises(InksetError, match="is like http://localhost"):
        Client(url)


def test_a_conversations_link_will_do_as_the_url(backend):
    agent = Script()
    link = f"{backend(agent)}/c/{new_id()}"
    for text in ("one", "two"):
        assert inkset("ask", text, "--url", link, input=b"").returncode == 0
    assert agent.history == [("one", "echo one")]
    assert b"is not an Inkset backend" in inkset("chat", "--url", link[:-1], input=b"").stderr
