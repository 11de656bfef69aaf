"""Sending, stopping and resuming, with keys and clicks in the real command."""

import signal

from inkset import new_id
from inkset.testing import Pause
from tests.support.agents import Script
from tests.support.chats import fetch
from tests.support.processes import Server


def test_enter_sends_the_exact_draft_and_the_answer_grows_in_place(open_window):
    typed, pause = "<b>é</b>\u00a0😀\nmore", Pause()
    agent = Script(**{typed: ["Use **fresh ye", pause, "ast** today."]})
    window = open_window(agent)
    assert window.status == "Ready"
    assert not window.find("Send").enabled

    window.type("<b>é</b>\u00a0😀")
    window.press("Shift+Return")
    window.type("mor")
    window.ask("compose", "e")
    window.press("Return")  # the input method's
    window.ask("compose", "", "e")
    window.press("Return")
    window.wait(lambda: window.answers == ["Use fresh ye"])
    assert (window.status, window.prompts) == ("Generating", [typed])
    assert window.find("Message").text == ""
    assert not window.find("New conversation", 0).enabled

    pause.release()
    window.wait_for_status("Completed and saved")
    assert window.answers == ["Use fresh yeast today."]
    assert [request.text for request in agent.requests] == [typed]
    window.click("Copy the answer")
    assert window.clipboard == "Use **fresh yeast** today."


def test_stop_and_escape_keep_the_partial_answer(open_window):
    window = open_window(Script(one=["first", Pause()], two=["second", Pause()]))
    window.type("one")
    window.click("Send")
    window.wait_for("first")
    window.click("Stop")
    window.wait_for_status("Stopped and saved")
    window.send("two")
    window.wait_for("second")
    window.press("Escape")
    window.wait_for_status("Stopped and saved")
    assert window.answers == ["first", "second"]
    assert not window.controls("Stop")


def test_an_edited_id_resumes_its_conversation_except_under_an_answer(open_window):
    window = open_window(Script(slow=["so far", Pause()]))
    window.send("hello")
    window.wait_for_status("Completed")
    first = window.conversation
    window.press("Ctrl+N")
    window.wait(lambda: window.conversation != first and not window.prompts)

    window.fill("Conversation id", "nonsense")
    window.press("Return")
    assert "32 hex digits" in window.find("problem").text
    window.fill("Conversation id", first)
    window.press("Return")
    window.wait(lambda: window.answers == ["echo hello"])
    assert not window.controls("problem")

    window.send("slow")
    window.wait_for("so far")
    window.fill("Conversation id", new_id())
    assert window.conversation == first


def test_another_clients_turn_is_drawn_live_and_can_be_stopped(open_window):
    id = new_id()
    window = open_window(Script(slow=["from afar", Pause()]), "--conversation", id)
    path = f"/api/conversations/{id}/turns/{new_id()}"
    fetch(window.url, "PUT", path, {"text": "slow"})
    window.wait(lambda: window.answers == ["from afar"])
    window.click("Stop")
    window.wait_for_status("Stopped and saved")
    assert fetch(window.url, "GET", path).json()["state"] == "stopped"


def test_a_lost_backend_blocks_nothing_and_leaves_the_answer_unconfirmed(open_window, store):
    with Server("tests.support.slow_app:app", "--store", store) as server:
        window = open_window(server.url)
        window.send("count")
        window.wait_for("3 3 3")
        server.process.send_signal(signal.SIGSTOP)
        window.click("Stop")  # which gets no reply
        window.type("still typing")
        assert window.find("Message").text == "still typing"

        server.kill()
        window.wait_for_status("Reconnecting; completion unconfirmed")
        [partial] = window.answers
        assert "completion unconfirmed" in window.find("outcome").text
        server.start()
        window.wait_for_status(("Failed", "Stopped"))
        assert window.answers[0].startswith(partial.strip())
        assert "unconfirmed" not in window.text


def test_the_theme_is_chosen_in_the_menu_and_remembered(open_window):
    window = open_window(Script())
    light = window.ask("color", "sidebar")
    window.choose("Dark theme")
    dark = window.ask("color", "sidebar")
    assert int(dark[1:3], 16) < 50 < 200 < int(light[1:3], 16)
    window.process.terminate()
    window.process.wait()

    window = open_window(window.url)
    assert window.ask("color", "sidebar") == dark
    window.choose("System theme")
    assert window.ask("color", "sidebar") == light
    window.ask("system_turns_dark")
    window.wait(lambda: window.ask("color", "sidebar") == dark)
