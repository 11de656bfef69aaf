"""Selection, scrolling, copying and links."""

import socket

import pytest

from inkset import new_id
from inkset.testing import Pause
from tests.support.agents import Script
from tests.support.chats import fetch

LINES = "".join(f"Line {number}\n\n" for number in range(60))


def test_a_selection_survives_in_the_growing_paragraph(open_window):
    pause = Pause()
    window = open_window(Script(go=["😀 keep **these words** and", pause, " more" * 200]))
    window.send("go")
    window.wait_for("words and")
    window.ask("select", "keep these")
    pause.release()
    window.wait_for_status("Completed")
    window.press("Ctrl+C")
    assert window.clipboard == "keep these"
    window.type("next")  # typing goes back to the draft
    assert window.find("Message").text == "next"


def test_the_view_follows_the_answer_until_the_reader_scrolls_up(open_window):
    pause = Pause()
    window = open_window(Script(go=[LINES, "half", pause, "\n\n", LINES]))
    window.send("go")
    window.wait_for("half")
    view = window.find("Conversation")
    window.wait(lambda: (text := window.find("text")).y + text.height <= view.y + view.height)
    followed = window.find("text").y
    assert followed < view.y

    window.ask("wheel", "Conversation", 3)
    held = window.find("text").y
    assert held > followed
    pause.release()
    window.wait_for_status("Completed")
    assert window.find("text").y == held
    window.press("PgDown")
    assert window.find("text").y < held
    window.click("Go to the latest")
    assert window.find("outcome").in_view


def test_a_branch_is_read_from_its_start_and_a_retry_is_followed(open_window):
    agent = Script(go=[LINES, "first"])
    window = open_window(agent)
    window.send("go")
    window.wait_for_status("Completed")
    window.send("next")
    window.wait(lambda: "echo next" in window.answers)
    window.wait_for_status("Completed")
    agent.steps["go"] = [LINES, LINES, "second"]
    window.ask("scroll", "Conversation", 0.5)
    window.click("Retry", 0)
    window.wait(lambda: window.texts("branch") == ["2 / 2"] and window.find("outcome").in_view)
    window.ask("wheel", "Conversation", 2)
    window.click("Previous branch")
    window.wait(lambda: window.prompts == ["go", "next"] and window.find("prompt", 0).in_view)


def test_code_is_copied_exactly_and_nothing_remote_loads_unasked(open_window):
    code = 'if x:\n\tprint("é 😀")\n'
    with socket.create_server(("127.0.0.1", 0)) as host:
        image = f"http://127.0.0.1:{host.getsockname()[1]}/cat.png"
        text = f'[the docs](https://example.com/a) <img src="{image}">\n\n![a cat]({image})\n\n'
        window = open_window(Script(go=[text, f"```python\n{code}```"]))
        window.send("go")
        window.wait_for_status("Completed")
        window.ask("click_copy", "print")
        assert window.clipboard == code
        assert window.ask("opened") == []
        host.setblocking(False)
        with pytest.raises(BlockingIOError):
            host.accept()
    window.ask("click_text", "the docs")
    window.ask("click_text", "Image: a cat (127.0.0.1")
    assert window.ask("opened") == ["https://example.com/a", image]


def test_older_turns_load_on_scroll_and_a_search_reaches_them(serve, open_window):
    url, id = serve(Script()), new_id()
    prompts = [f"prompt{number:02}" for number in range(45)]
    for prompt in prompts:
        fetch(url, "POST", "/discussion", {"sessionId": id, "message": prompt})
    window = open_window(url, "--conversation", id)
    view = window.find("Conversation")
    window.wait(lambda: window.find("prompt", 0).y < view.y - view.height)  # a screen in reserve
    assert window.find("prompt").in_view
    first = window.prompts[0]
    assert window.prompts == prompts[prompts.index(first) :] != prompts

    window.ask("scroll", "Conversation", 0)
    window.wait(lambda: window.prompts[0] != first)
    window.wait(lambda: window.find(first).in_view)  # the reader's place is held

    def scrolled_to(prompt, fraction):
        window.ask("scroll", "Conversation", fraction)
        return prompt in window.prompts

    window.wait(lambda: scrolled_to(prompts[0], 0))
    assert window.prompts == prompts

    window.press("Ctrl+N", "Ctrl+F")
    window.wait(lambda: not window.prompts)
    window.fill("Search", "absent")
    window.wait_for("Nothing matches.")
    window.fill("Search", "prompt03")
    window.click("listed prompt00")
    window.wait(lambda: window.find("prompt03").in_view)
    assert prompts[-1] not in window.prompts
    window.wait(lambda: scrolled_to(prompts[-1], 1))
    window.wait(lambda: (shown := window.prompts) == prompts[-len(shown) :])


def test_an_answer_of_a_million_characters_is_drawn_to_its_end(serve, open_window):
    url, id = serve(Script(go=["```\n" + f"{'x' * 24}\n" * 40_000 + "```\n\nThe end."])), new_id()
    fetch(url, "POST", "/discussion", {"sessionId": id, "message": "go"})
    window = open_window(url, "--conversation", id)
    window.wait(lambda: window.find("text").text.endswith("The end."))
    window.wait(lambda: window.find("outcome").in_view)
    text = window.find("text")
    assert 600_000 < text.height <= window.find("outcome").y - text.y
