"""The queue, branches, attachments, the context meter, and finding and keeping."""

import json

from inkset import Metadata, Usage, new_id
from inkset.conversation.agent import Capacity
from inkset.testing import Pause
from tests.desktop.pictures import RED, png
from tests.support.agents import Script
from tests.support.chats import fetch


def test_prompts_queue_behind_an_answer_and_can_be_withdrawn(open_window):
    pause = Pause()
    agent = Script(slow=["working", pause])
    window = open_window(agent)
    window.send("slow")
    window.find("Queue")
    window.send("second")
    window.send("third")
    window.wait(lambda: len(window.controls("Queued")) == 2)
    window.click("Withdraw", 0)
    window.wait(lambda: len(window.controls("Queued")) == 1)
    pause.release()
    window.wait(lambda: window.answers == ["working", "echo third"])
    assert [request.text for request in agent.requests] == ["slow", "third"]


def test_retry_and_edit_make_branches_and_the_chosen_one_goes_on(open_window):
    agent = Script()
    window = open_window(agent)
    window.send("tea")
    window.wait_for_status("Completed")
    agent.steps["tea"] = ["green"]
    window.click("Retry")
    window.wait(lambda: (window.answers, window.texts("branch")) == (["green"], ["2 / 2"]))

    window.click("Edit")
    window.type(" never mind")
    window.press("Escape")
    window.click("Edit")
    window.type(" for two")
    window.press("Return")
    window.wait(lambda: window.answers == ["echo tea for two"])
    window.wait_for_status("Completed")
    assert (window.prompts, window.texts("branch")) == (["tea for two"], ["3 / 3"])
    assert window.find("Message").focused

    window.click("Previous branch")
    window.wait(lambda: window.answers == ["green"])
    window.send("more")
    window.wait(lambda: window.answers == ["green", "echo more"])
    assert agent.history == [("tea", "green")]


def test_files_are_attached_by_pick_drop_and_paste(open_window, tmp_path):
    picked, dropped, unwanted, image = (
        tmp_path / name for name in ("a.txt", "b.txt", "c", "d.png")
    )
    picked.write_bytes("crème\r\n".encode("utf-16"))
    dropped.write_text("dropped")
    unwanted.write_text("unwanted")
    image.write_bytes(png())
    agent = Script()
    window = open_window(agent)

    window.click("Attach files")
    window.fill("fileNameEdit", str(picked))
    window.press("Return")
    window.find("Remove a.txt")
    window.ask("drop", "Message", str(dropped), str(unwanted))
    window.click("Remove c")
    window.ask("copy_image", str(image))
    window.click("Message")
    window.press("Ctrl+V")
    window.find("Remove Pasted image.png")
    window.send("look")
    window.wait_for_status("Completed")

    files = [part.attributes for part in agent.requests[0].prompt.files]
    assert [file["name"] for file in files] == ["a.txt", "b.txt", "Pasted image.png"]
    path = f"/api/conversations/{window.conversation}/files/{files[0]['file']}"
    assert fetch(window.url, "GET", path).body.decode() == "crème\n"
    window.find("Pasted image.png")
    window.wait(lambda: window.ask("color", "Pasted image.png") == RED)
    assert not window.controls("Remove a.txt")


def test_what_the_model_cannot_take_is_refused_by_name_and_the_draft_is_kept(open_window, tmp_path):
    class TextOnly(Script):
        async def capacity(self):
            return Capacity(images=False)

    files = {"cat.png": png(), "huge.txt": b"x" * (20 * 1024**2 + 1), "fine.txt": b"fine"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "folder").mkdir()
    window = open_window(TextOnly())
    window.type("my draft")
    window.ask("drop", "Conversation", *(str(tmp_path / n) for n in ["folder", "gone", *files]))
    window.wait_for("folder is not a file")
    assert window.find("problem").text.splitlines() == [
        f"{tmp_path / 'folder'} is not a file.",
        f"Can't read {tmp_path / 'gone'}: No such file or directory.",
        "cat.png is an image, and this model takes only text.",
        "huge.txt is over the limit of 20 MiB.",
    ]
    assert window.controls("Remove fine.txt")
    assert window.find("Message").text == "my draft"


def test_the_meter_shows_how_full_the_context_is_and_which_turns_are_left_out(open_window):
    async def agent(request):
        kept = {"context_from": request.history[-1].id} if request.history else {}
        yield Metadata({"model": "tiny", "context_window": 1000, **kept})
        yield Usage(200 * (len(request.history) + 1), 50)

    window = open_window(agent)
    for prompt in ("one", "two", "three"):
        window.send(prompt)
    window.wait_for("650 of 1,000 tokens (65%)")
    window.wait_for_status("Completed")
    assert window.find("Context used").text == "65%"
    outcomes = window.texts("outcome")
    assert ["No longer reaches the model" in each for each in outcomes] == [True, False, False]
    assert outcomes[2] == "Completed and saved · tiny · 600 in, 50 out"


def test_the_list_loads_more_conversations_as_it_is_scrolled(serve, open_window):
    url, titles = serve(Script()), [f"talk {number}" for number in range(55)]
    for title in titles:
        fetch(url, "POST", "/discussion", {"sessionId": new_id(), "message": title})
    window = open_window(url)
    assert len(window.wait(lambda: window.texts("listed"))) < len(titles)
    window.ask("scroll", "Conversations", 1)
    window.wait(lambda: window.texts("listed") == titles[::-1])


def test_conversations_are_listed_searched_renamed_exported_and_deleted(open_window, tmp_path):
    window = open_window(Script())
    window.send("crème brûlée")
    window.wait_for_status("Completed")
    window.click("New conversation", 0)
    window.wait_for_status("Ready")
    window.send("soup")
    window.wait_for_status("Completed")
    window.wait(lambda: window.texts("listed") == ["soup", "crème brûlée"])

    window.press("Ctrl+F")
    window.type("brulee")
    window.wait(lambda: window.texts("listed") == ["crème brûlée"])
    window.press("Return")
    window.wait(lambda: window.answers == ["echo crème brûlée"])
    window.fill("Search", "")
    window.press("F2")
    window.fill("Title of the conversation", "<b>Pudding</b>")
    window.press("Return")
    window.wait(lambda: window.texts("title") == ["<b>Pudding</b>"])
    window.wait(lambda: sorted(window.texts("listed")) == ["<b>Pudding</b>", "soup"])

    for format, path in (("Markdown", tmp_path / "out.md"), ("JSON", tmp_path / "out.json")):
        window.choose(f"Export as {format}…")
        window.fill("fileNameEdit", str(path.with_suffix("")))
        window.press("Return")
        window.wait(lambda path=path: path.exists() and path.read_bytes())
    assert "echo crème brûlée" in (tmp_path / "out.md").read_text("utf-8")
    assert json.loads((tmp_path / "out.json").read_bytes())["title"] == "<b>Pudding</b>"

    window.click("listed soup", button="right")
    window.click("Delete…")
    window.find("Delete “soup”?")
    window.press("Return")  # which cancels
    id = window.conversation
    window.choose("Delete…")
    window.click("Delete")
    window.wait(lambda: window.texts("listed") == ["soup"] and window.conversation != id)
    assert not window.prompts
    listed = fetch(window.url, "GET", "/api/conversations").json()["conversations"]
    assert [each["title"] for each in listed] == ["soup"]
