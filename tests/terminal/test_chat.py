"""Typing, stopping and leaving, and the backend's other clients."""

import re
import signal

from inkset.testing import Pause
from tests.support.agents import Script
from tests.support.chats import chat_at, fetch
from tests.support.needs import ROOT
from tests.support.processes import Server
from tests.support.terminal import Terminal
from tests.support.waiting import wait_until

SLOW_APP = ROOT / "tests" / "support" / "slow_app.py"


def test_completion_is_shown_only_once_it_is_confirmed(chat):
    pause = Pause()
    terminal = chat(Script(Hello=["All of the text.", pause]))
    terminal.enter("Hello")
    terminal.see("All of the text.")
    assert "Generating" in terminal.screen
    assert "saved" not in terminal.text
    pause.release()
    terminal.see("Completed and saved")
    assert f"Live at {terminal.url}/c/{terminal.conversation}" in terminal.text
    [turn] = fetch(terminal.url, "GET", f"/api/conversations/{terminal.conversation}").json()[
        "turns"
    ]
    assert turn["state"] == "completed"
    terminal.press("ctrl+d")
    assert terminal.wait() == 0
    assert terminal.text.endswith("✓ Completed and saved")
    assert terminal.cursor == ""


def test_ctrl_c_stops_the_answer_then_clears_the_draft_and_never_leaves(chat):
    agent = Script(go=["Partial", Pause()])
    terminal = chat(agent)
    terminal.enter("go")
    terminal.see("Partial")
    terminal.type("my draft")
    terminal.press("ctrl+c")
    terminal.see("Stopped and saved")
    assert "┃ my draft" in terminal.screen
    terminal.press("ctrl+c", "ctrl+c")
    terminal.see("Ctrl+D leaves")
    terminal.enter("next")
    terminal.see("echo next")
    assert agent.history == [("go", "Partial")]


def test_ctrl_c_right_behind_enter_stops_that_prompt(chat):
    terminal = chat(Script(go=[Pause()]))
    terminal.type("go\r\x03")
    terminal.see("Stopped and saved")


def test_ctrl_d_right_behind_enter_does_not_lose_that_prompt(chat):
    agent = Script()
    terminal = chat(agent)
    terminal.type("last words\r\x04")
    assert terminal.wait() == 0
    wait_until(lambda: agent.finished == ["last words"])


def test_a_prompt_of_several_lines_is_typed_or_pasted_as_one(chat):
    agent = Script()
    terminal = chat(agent)
    terminal.type("one\\\rtwo")
    terminal.press("alt+enter")
    terminal.paste("three\r\n\tfour\r/new\r")
    terminal.see("┃ /new")
    assert agent.requests == []
    terminal.press("enter")
    terminal.see("Completed and saved")
    long = "a long paste, 語\n" * 5000
    terminal.paste(long)
    terminal.press("enter")
    wait_until(lambda: len(agent.requests) == 2)
    assert [each.text for each in agent.requests] == ["one\ntwo\nthree\n\tfour\n/new\n", long]


def test_continue_brings_back_the_last_conversation_and_up_its_prompts(chat):
    agent = Script()
    first = chat(agent)
    first.enter("remember me")
    first.see("Completed and saved")
    first.press("up")
    first.see("┃ remember me")
    second = chat(first.url, "--continue")
    second.see("echo remember me")
    assert second.conversation == first.conversation
    second.press("up")
    second.see("┃ remember me")
    second.enter(" again")
    second.see("echo remember me again")
    assert agent.history == [("remember me", "echo remember me")]


def test_a_line_that_is_none_of_our_commands_goes_to_the_backend(chat):
    agent = Script()
    terminal = chat(agent)
    lines = ["/incident INC-318", "/new ideas, please", "/etc/hosts", "//help", "y"]
    for line in lines:
        terminal.enter(line)
    terminal.see("Completed and saved", len(lines))
    assert [each.text for each in agent.requests] == [*lines[:3], "/help", "y"]
    terminal.type("/he")
    terminal.see("Show commands and keys")
    terminal.press("tab")
    terminal.see("┃ /help")
    terminal.press("enter")
    terminal.see("Alt+Enter")
    terminal.enter("/quit")
    assert terminal.wait() == 0


async def test_another_client_can_send_and_stop(chat):
    terminal = chat(Script(theirs=["Their answer", Pause()]))
    terminal.type("half a thought")
    async with chat_at(terminal.url, terminal.conversation) as other:
        turn = await other.send("theirs")
        terminal.see("Their answer")
        await other.stop(turn)
    terminal.see("Stopped and saved")
    assert "› theirs" in terminal.text
    wait_until(lambda: terminal.cursor == "┃ half a thought")


async def test_leaving_a_running_backend_leaves_its_answer_running(chat):
    terminal = chat(Script(go=["Partial", Pause()]))
    terminal.enter("go")
    terminal.see("Partial")
    terminal.press("ctrl+d")
    assert terminal.wait() == 0
    assert "Left at “Generating”" in terminal.text
    async with chat_at(terminal.url, terminal.conversation) as other:
        assert await other.states() == ["running"]


def test_leaving_a_backend_of_its_own_stops_and_saves_the_answer(store):
    with Terminal("chat", "--app", SLOW_APP, "--store", store, cwd=ROOT) as terminal:
        terminal.see("Ask anything")
        terminal.enter("count")
        terminal.see("3 3 3")
        terminal.press("ctrl+d")
        assert terminal.wait() == 0
    assert terminal.text.endswith("Stopped and saved")


def test_a_killed_backend_leaves_the_answer_unconfirmed_until_it_is_back(chat, store):
    with Server(SLOW_APP, "--store", store, cwd=ROOT) as server:
        terminal = chat(server.url)
        terminal.enter("count")
        terminal.see("3 3 3")
        server.kill(signal.SIGKILL)
        terminal.see("completion unconfirmed")
        server.start()
        terminal.see("Failed: ")
        page = fetch(server.url, "GET", f"/api/conversations/{terminal.conversation}").json()
        terminal.enter("again")
        terminal.see("Completed and saved")
    shown = terminal.text.partition("› count")[2].partition("✗")[0]
    assert shown.split() == page["turns"][0]["answer"]["parts"][0]["text"].split()
    assert not re.search("unconfirmed|Generating", terminal.text)


def test_what_an_app_prints_does_not_break_the_screen(tmp_path):
    app = tmp_path / "noisy.py"
    app.write_text(
        "from inkset import App\n"
        "async def agent(request):\n"
        "    print('noise \\x1b[3J')\n"
        "    yield 'answer'\n"
        "app = App(agent)\n"
    )
    with Terminal("chat", "--app", app, cwd=tmp_path) as terminal:
        terminal.see("Ask anything")
        terminal.enter("go")
        terminal.see("Completed and saved")
        assert "noise ␛[3J" in terminal.text
        assert terminal.text.count("┃") == 1
