"""`inkset desktop` on a real X server, and where it can't run."""

import os
import socket
import subprocess
import sys

import pytest

from tests.support.agents import Script
from tests.support.chats import fetch
from tests.support.needs import ROOT, program
from tests.support.processes import Server, inkset
from tests.support.waiting import PATIENCE
from tests.support.window import Window

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="X11 is for Linux")


@pytest.fixture
def display():
    command = [
        program("Xvfb"),
        "-displayfd",
        "1",
        "-nolisten",
        "tcp",
        "-screen",
        "0",
        "1280x900x24",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture
def no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)


def refusal(result):
    assert result.returncode == 1
    assert b"Traceback" not in result.stderr
    return result.stderr.decode()


@on_linux
def test_it_takes_an_x_servers_keys_and_clicks_and_quits_cleanly(display, open_window):
    def xdotool(*arguments):
        command = [program("xdotool"), *map(str, arguments)]
        subprocess.run(command, env=os.environ | {"DISPLAY": display}, check=True)

    def click(name):
        control = window.find(name)
        xdotool("mousemove", control.x + 10, control.y + 10, "click", 1)

    window = open_window(Script(), display=display)
    window.wait(lambda: window.find("Message").focused)
    click("Message")
    xdotool("type", "Hello")
    window.wait(lambda: window.find("Message").text == "Hello")
    click("Send")
    window.wait(lambda: window.answers == ["echo Hello"])
    xdotool("key", "ctrl+q")
    assert window.process.wait(PATIENCE) == 0


def test_it_runs_a_backend_of_its_own_and_closing_stops_and_saves_the_answer(store):
    with Window("--app", "tests.support.slow_app:app", "--store", store) as window:
        window.send("hello")
        window.wait(lambda: window.answers == ["None []"])
        window.send("count")
        window.wait_for("3 3 3")
        conversation = window.conversation
        window.process.terminate()
        assert window.process.wait(PATIENCE) == 0
    with Server("tests.support.slow_app:app", "--store", store, cwd=ROOT) as server:
        turns = fetch(server.url, "GET", f"/api/conversations/{conversation}").json()["turns"]
    assert [turn["state"] for turn in turns] == ["completed", "stopped"]


@on_linux
def test_without_a_display_it_says_what_to_do(no_display, monkeypatch, tmp_path):
    assert "needs a display" in (said := refusal(inkset("desktop")))
    assert "inkset chat" in said
    monkeypatch.setenv("QT_QPA_PLATFORM", "wayland")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    assert "can't open its display (QT_QPA_PLATFORM=wayland)" in refusal(inkset("desktop"))


def test_without_the_extra_it_says_how_to_install_it():
    code = "import sys; sys.modules['PySide6'] = None; import inkset.cli; inkset.cli.main()"
    result = subprocess.run([sys.executable, "-c", code, "desktop"], capture_output=True)
    assert 'pip install ".[desktop]"' in refusal(result)


def test_a_url_that_does_not_answer_is_an_error(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unlistening.getsockname()[1]}"
        assert f"Nothing answers at {url}" in refusal(inkset("desktop", "--url", url))
