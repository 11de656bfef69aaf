"""`inkset chat` with no screen to draw on."""

import os
import signal
import subprocess

from inkset.conversation.errors import InksetError
from tests.support.agents import Script, asker
from tests.support.chats import chat_at
from tests.support.processes import INKSET, inkset
from tests.support.terminal import Terminal
from tests.support.waiting import PATIENCE


def piped(url, lines, *arguments, **options):
    done = inkset("chat", "--url", url, *arguments, input=lines.encode(), **options)
    return done.returncode, done.stdout.decode()


def test_each_line_is_a_turn_and_the_output_is_plain(backend):
    agent = Script(one=["**Bold** \x1b[3J"])
    code, output = piped(backend(agent), "one\r\n\n/rename Piped\n/list\ntwo")
    assert code == 0
    assert output.count("Completed and saved") == 2
    assert "Bold ␛[3J" in output
    assert "1  Piped" in output
    assert "\x1b" not in output
    assert agent.history == [("one", "**Bold** \x1b[3J")]


def test_a_failed_line_is_in_the_exit_code_whatever_the_encoding(backend):
    url = backend(Script(one=[InksetError("broken", "It broke.")]))
    code, output = piped(url, "one\ntwo\n", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert code == 1
    assert "Failed: It broke." in output
    assert "echo two" in output


def test_a_line_that_was_piped_in_cannot_approve(backend):
    code, output = piped(backend(asker), "a\ny\n")
    assert code == 0
    assert "a:False" in output
    assert "True" not in output


async def test_an_approval_of_another_client_is_left_waiting(backend):
    url = backend(asker)
    async with chat_at(url) as other:
        await other.once(await other.send("a"), lambda turn: turn.state == "waiting")
        assert piped(url, "/rename Kept\n", "--continue")[0] == 0
        assert await other.states() == ["waiting"]


def test_a_dumb_terminal_is_asked_for_approvals_in_plain_text(backend):
    with Terminal("chat", "--url", backend(asker), env={"TERM": "dumb"}) as terminal:
        terminal.enter("a")
        terminal.see("Allow tool? y or n")
        terminal.enter("y")
        terminal.see("a:True")
        terminal.press("ctrl+d")
        assert terminal.wait() == 0
    assert "\x1b" not in terminal.output


def test_an_interrupt_ends_it_while_it_waits_for_a_line(backend):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*INKSET, "chat", "--url", backend(Script())], **pipes) as process:
        next(line for line in process.stdout if b"Live at" in line)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
        assert process.stderr.read() == b""
