"""`inkset chat` with no screen to draw on."""

import os

from inkset.conversation.errors import InksetError
from tests.support.agents import Script, asker
from tests.support.processes import inkset


def piped(url, lines, **options):
    done = inkset("chat", "--url", url, input=lines.encode(), **options)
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
