"""What the chat does to a terminal: scrollback, sizes, colours and control characters."""

import re
import signal
import subprocess

import pytest

from inkset import (
    Citation,
    FollowUps,
    Metadata,
    Notice,
    PartStarted,
    Plan,
    ReasoningDelta,
    Status,
    ToolArgumentsDelta,
    ToolCallStarted,
    ToolResult,
    custom_part,
)
from inkset.conversation.errors import InksetError
from inkset.testing import Pause
from tests.support import needs
from tests.support.agents import Script
from tests.support.processes import INKSET
from tests.support.waiting import wait_until

HOSTILE = "\x1b]0;title\x07\x1b[3J\x9b31m\x08\u202e"


def test_an_answer_taller_than_the_screen_is_written_once(chat):
    pause, lines = Pause(), [f"line_{number:03}" for number in range(120)]
    steps = ["```\n", *(f"{line}\n" for line in lines[:60]), pause]
    terminal = chat(Script(go=[*steps, *(f"{line}\n" for line in lines[60:])]), rows=12)
    terminal.enter("go")
    terminal.see("line_059")
    assert "line_000" in terminal.text
    assert "Completed" not in terminal.text
    pause.release()
    terminal.see("Completed and saved")
    assert re.findall(r"line_\d+", terminal.text) == lines
    assert terminal.output.count("line_000") == 1
    assert "Generating" not in terminal.text
    assert not re.search(r"\x1b\[([23]J|\?1049h)", terminal.output)  # no clearing, no other screen


def test_a_tail_taller_than_the_screen_does_not_repeat(chat):
    pause = Pause()
    rows = [f"| row_{number:02} |\n" for number in range(12)]
    terminal = chat(Script(go=["| Name |\n|-|\n", *rows, pause, "\nEnd"]), rows=8)
    terminal.enter("go")
    terminal.see("row_11")
    pause.release()
    terminal.see("Completed and saved")
    assert re.findall(r"row_\d+", terminal.text) == [row[2:8] for row in rows]


def test_wide_characters_wrap_and_place_the_cursor(chat):
    terminal = chat(Script(go=["漢字かな" * 20]), columns=41)
    terminal.enter("go")
    terminal.see("Completed and saved")
    assert "".join(re.findall("[漢字かな]", terminal.text)) == "漢字かな" * 20
    terminal.type("語" * 25)
    terminal.press("left", "left")
    wait_until(lambda: terminal.cursor == "┃ " + "語" * 4)


@pytest.mark.parametrize(("env", "colour"), [({}, "magenta"), ({"NO_COLOR": "1"}, "default")])
def test_code_is_coloured_unless_no_color_is_set(chat, env, colour):
    terminal = chat(Script(go=["**Bold**\n\n```python\nreturn 1\n```"]), env=env)
    terminal.enter("go")
    terminal.see("Completed and saved")
    assert terminal.style_of("return").fg == colour
    assert terminal.style_of("Bold").bold
    assert bool(re.search(r"\x1b\[(\d+;)*3\dm", terminal.output)) != bool(env)


def test_no_control_character_reaches_the_terminal(chat):
    pause = Pause()
    steps = [
        ReasoningDelta(HOSTILE),
        f"{HOSTILE} &#27;[3J [link](https://a.example/{HOSTILE})\n\n```{HOSTILE}\n{HOSTILE}\n```",
        ToolCallStarted("a", HOSTILE),
        ToolArgumentsDelta('{"\\u001b[3J": "\\u001b[3J\\n"}', "a"),
        ToolResult("a", HOSTILE),
        PartStarted("code", attributes={"name": HOSTILE}, text=HOSTILE, streaming=False),
        custom_part("acme:card", HOSTILE),
        Citation(HOSTILE, f"https://a.example/{HOSTILE}", HOSTILE),
        *(Notice(HOSTILE), Plan([HOSTILE]), FollowUps([HOSTILE]), Metadata({"model": HOSTILE})),
        Status(f"Busy {HOSTILE}"),
        pause,
        InksetError("broken", HOSTILE),
    ]
    terminal = chat(Script(**{f"go {HOSTILE}": steps}))
    terminal.paste(f"go {HOSTILE}")
    terminal.press("enter")
    terminal.see("Busy ␛]0;title␇")
    pause.release()
    terminal.see("Failed: ␛]0;title␇")
    terminal.enter("/list")
    terminal.see("/open N opens one")
    terminal.press("tab")
    terminal.see("┃ ␛]0;title␇")
    assert not re.search("\x1b]0|\x1b\\[3J|[\x07\x08\x9b\u202e]", terminal.output)


def test_being_terminated_leaves_the_terminal_usable(chat):
    terminal = chat(Script(go=["Partial", Pause()]))
    terminal.enter("go")
    terminal.see("Partial")
    terminal.send_signal(signal.SIGTERM)
    assert terminal.wait() == 143
    assert terminal.cursor == ""
    assert terminal.output.rfind("\x1b[?2004l") > terminal.output.rfind("\x1b[?2004h")


@pytest.fixture
def tmux(tmp_path_factory):
    """A terminal that wraps its rows again when it is resized, as most do and pyte does not."""
    command = [needs.program("tmux"), "-u", "-f", "/dev/null"]
    command += ["-S", tmp_path_factory.mktemp("tmux") / "socket"]
    yield lambda *arguments: subprocess.check_output([*command, *arguments]).decode()
    subprocess.run([*command, "kill-server"])


def test_resizing_in_mid_answer_repeats_and_loses_nothing(backend, tmux):
    words = [f"w{number:03}" for number in range(150)]
    pauses = [Pause(), Pause()]
    thirds = [" ".join(words[start : start + 50]) + " " for start in (0, 50, 100)]
    url = backend(Script(go=[thirds[0], pauses[0], thirds[1], pauses[1], thirds[2]]))

    def shown():
        return tmux("capture-pane", "-p", "-J", "-S", "-")

    def redrawn_within(columns):
        *_, full, _ = (row.rstrip() for row in shown().split("\n") if " w0" in row)
        return columns - 8 < len(full) < columns

    tmux("new-session", "-d", "-x", "100", "-y", "40", *INKSET, "chat", "--url", url)
    wait_until(lambda: "Ask anything" in shown())
    tmux("send-keys", "go", "Enter")
    for last, pause, columns in zip(("w049", "w099"), pauses, ("45", "70"), strict=True):
        wait_until(lambda last=last: last in shown())
        tmux("resize-window", "-x", columns, "-y", "30")
        wait_until(lambda columns=columns: redrawn_within(int(columns)))
        pause.release()
    wait_until(lambda: "Completed and saved" in shown())
    assert re.findall(r"w\d{3}", shown()) == words
    assert shown().count("┃") == 1
