"""`inkset ask`, in pipes and in a terminal."""

import io
import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from inkset import Client, Finish, Notice, Prompt, ReasoningDelta, new_id
from inkset.conversation.errors import InksetError
from inkset.terminal.running import run_ask
from inkset.testing import Pause
from tests.support.agents import Script, asker, call
from tests.support.chats import chat_at
from tests.support.needs import ROOT
from tests.support.processes import INKSET, Server, inkset
from tests.support.terminal import Terminal
from tests.support.waiting import PATIENCE, wait_until


def ask(url, *arguments, input=b"", **options):
    return inkset("ask", "--url", url, *arguments, input=input, **options)


@contextmanager
def asking(url, *arguments):
    command = [*INKSET, "ask", "--url", url, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_pipe_gets_the_exact_text_and_stderr_the_rest(backend):
    text = "  **Exact**\r\n\x1b[1m\t語\u2028 \n\n"
    steps = [ReasoningDelta("Hmm"), text[:5], text[5:], Notice("Slow \x1b[3J"), Finish("length")]
    done = ask(backend(Script(go=steps)), "go")
    assert (done.returncode, done.stdout) == (0, text.encode())
    assert done.stderr.decode() == "inkset: Slow ␛[3J\ninkset: Cut off at the token limit\n"


def test_the_prompt_is_the_arguments_then_stdin_with_any_files(backend, tmp_path):
    agent, notes = Script(), tmp_path / "notes.txt"
    notes.write_text("Notes")
    url = backend(agent)
    assert ask(url, input=b"only piped\n").stdout == b"echo only piped\n"
    done = ask(url, "Sum", "up", "--attach", notes, "--continue", input="café".encode())
    assert done.stdout.decode() == "echo Sum up\n\ncafé"
    assert [part.attributes["name"] for part in agent.requests[-1].prompt.files] == ["notes.txt"]
    assert agent.history == [("only piped\n", "echo only piped\n")]


def test_a_pipe_that_stays_open_is_waited_for_aloud(backend):
    command = [*INKSET, "ask", "--url", backend(Script()), "Slow"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        assert b"add </dev/null" in process.stderr.readline()
        assert process.communicate(b"at last")[0] == b"echo Slow\n\nat last"


def test_json_is_the_events_from_acceptance_to_end(backend):
    done = ask(backend(Script(go=["a\x9b\u2028b"])), "go", "--json")
    events = [json.loads(line) for line in done.stdout.decode("ascii").splitlines()]
    types = ["turn_accepted", "turn_started", "text_delta", "turn_ended"]
    assert [event["type"] for event in events] == types
    assert (events[2]["text"], events[3]["state"]) == ("a\x9b\u2028b", "completed")


def test_a_failure_keeps_the_text_and_exits_with_1(backend):
    done = ask(backend(Script(go=["Partial", InksetError("broken", "It broke\x1b[3J.")])), "go")
    assert (done.returncode, done.stdout) == (1, b"Partial")
    assert done.stderr.decode() == "inkset: It broke␛[3J.\n"


@pytest.mark.parametrize(
    ("arguments", "input", "reason"),
    [
        ([], b" \n", "nothing to ask"),
        ([], b"\xff\xfe", "not UTF-8"),
        (["go", "--attach", "absent.txt"], b"", "Can't read absent.txt"),
        (["go", "--conversation", "7"], b"", "32 hex digits"),
        (["go", "-c", "--conversation", "7"], b"", "not both"),
        (["go", "--model", "local"], b"", "takes no backend options"),
    ],
)
def test_bad_input_is_named_and_nothing_is_sent(backend, arguments, input, reason):
    agent = Script()
    done = ask(backend(agent), *arguments, input=input)
    assert (done.returncode, done.stdout, agent.requests) == (1, b"", [])
    assert reason in done.stderr.decode()
    assert done.stderr.count(b"\n") == 1


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
async def test_a_signal_stops_the_turn(backend, number, code):
    url, id = backend(Script(go=["Partial", Pause()])), new_id()
    with asking(url, "go", "--conversation", id) as process:
        assert process.stdout.read(7) == b"Partial"
        process.send_signal(number)
        assert process.wait(PATIENCE) == code
        assert b"Traceback" not in process.stderr.read()
    async with chat_at(url, id) as chat:
        assert await chat.states() == ["stopped"]


def test_a_reader_that_leaves_stops_the_turn(backend):
    pause = Pause()
    agent = Script(go=["Partial", pause, "more", Pause()])
    with asking(backend(agent), "go") as process:
        assert process.stdout.read(7) == b"Partial"
        process.stdout.close()
        pause.release()
        assert process.wait(PATIENCE) == 1
        assert process.stderr.read() == b""
    wait_until(lambda: agent.finished == ["go"])


def test_an_end_that_is_never_read_is_unconfirmed(store):
    class Killing(io.BytesIO):
        def write(self, data):
            if data:
                server.kill()
            return super().write(data)

    out = io.TextIOWrapper(Killing())
    with Server("tests.support.slow_app:app", "--store", store, cwd=ROOT) as server:
        client = Client(server.url, patience=0)
        with pytest.raises(InksetError, match="Completion unconfirmed"):
            run_ask(client, None, Prompt("count"), out, latest=False, events=False)
    assert out.buffer.getvalue().startswith(b"0 0 0")


def test_a_pipe_declines_approvals_and_says_so(backend):
    done = ask(backend(asker), "a")
    assert (done.returncode, done.stdout) == (0, b"a:False")
    assert b"tool needs an approval, so it was declined" in done.stderr


def test_text_from_a_running_backend_loads_nothing_that_draws_or_serves(backend):
    command = [sys.executable, "-X", "importtime", *INKSET[1:], "ask", "go"]
    done = subprocess.run([*command, "--url", backend(Script())], input=b"", capture_output=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert done.stdout == b"echo go"
    assert "aiohttp" in loaded
    assert not loaded & {"rich", "prompt_toolkit", "pygments", "starlette", "uvicorn", "sqlite3"}


def test_a_terminal_gets_the_drawing_and_ctrl_c_stops_it(backend):
    url = backend(Script(go=["**Bold** \x1bc.", Pause()]))
    with Terminal("ask", "go", "--url", url) as terminal:
        terminal.see("Bold ␛c.")
        assert terminal.style_of("Bold").bold
        terminal.type("keys\rthat are not echoed")
        terminal.press("ctrl+c")
        assert terminal.wait() == 130
    assert terminal.text == "\nBold ␛c.\n\n✓ Stopped and saved"
    assert terminal.cursor == ""


def test_a_terminal_is_asked_for_approvals(backend):
    with Terminal("ask", "a b", "--url", backend(asker)) as terminal:
        terminal.see("Allow tool? y or n:")
        terminal.type("y\ry\r")  # the second comes before its question
        terminal.see("Approved")
        terminal.see("Allow tool? y or n:")
        terminal.enter("n")
        assert terminal.wait() == 0
    assert terminal.text.endswith("a:True b:False\n\n✓ Completed and saved")
    assert "Needs approval" not in terminal.text


def test_a_key_from_before_a_question_does_not_answer_it(backend):
    pause = Pause()
    steps = ["Working", pause, *call("a", ask=True)]
    with Terminal("ask", "go", "--url", backend(Script(go=steps))) as terminal:
        terminal.see("Working")
        terminal.type("stale")
        pause.release()
        terminal.see("Allow tool? y or n:")
        terminal.type("fresh")
        terminal.see("y or n: fresh")


def test_a_dumb_terminal_gets_no_escape_sequences(backend):
    url = backend(Script(go=["**Bold** \x1b[3J", InksetError("broken", "It broke.")]))
    with Terminal("ask", "go", "--url", url, env={"TERM": "dumb"}) as terminal:
        assert terminal.wait() == 1
    assert terminal.output.split() == ["Bold", "␛[3J", "✗", "Failed:", "It", "broke."]
