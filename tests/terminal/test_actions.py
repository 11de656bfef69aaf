"""The queue, branches, attachments, the context meter, and finding and keeping conversations."""

import json
import shlex

from inkset import Capacity, Metadata, Usage
from inkset.testing import Pause
from tests.support.agents import Script
from tests.support.chats import chat_at, fetch


def converse(terminal, *lines):
    for line in lines:
        answers = terminal.text.count("Completed and saved")
        terminal.enter(line)
        terminal.see("Completed and saved", answers + 1)


def test_prompts_queue_behind_an_answer_and_can_be_withdrawn(chat):
    pause = Pause()
    agent = Script(first=["Partial", pause])
    terminal = chat(agent)
    for line in ("first", "second", "third", "fourth"):
        terminal.enter(line)
    terminal.see("Queued 3: fourth")
    terminal.enter("/withdraw 2")
    terminal.see("Queued 2: fourth")
    terminal.enter("/withdraw 7")
    terminal.see("No such prompt is queued.")
    terminal.enter("/new")
    terminal.see("Wait for the answer")
    pause.release()
    terminal.see("Completed and saved", 3)
    assert [each.text for each in agent.requests] == ["first", "second", "fourth"]
    assert [terminal.text.count(f"› {each.text}") for each in agent.requests] == [1, 1, 1]
    assert "Queued" not in terminal.text


def test_retry_and_edit_make_branches_that_can_be_switched(chat):
    agent = Script()
    terminal = chat(agent)
    converse(terminal, "one", "two", "/retry")
    assert "› two\n  Branch 2 of 2" in terminal.text
    assert agent.history == [("one", "echo one")]
    terminal.enter("/edit 2")
    terminal.see("┃ one")
    converse(terminal, " more")
    assert (agent.requests[-1].text, agent.history) == ("one more", [])
    terminal.enter("/branch")
    terminal.see("› one\n  Branch 1 of 2")
    converse(terminal, "three")
    assert [prompt for prompt, _ in agent.history] == ["one", "two"]


def test_an_edit_can_be_given_up(chat):
    agent = Script()
    terminal = chat(agent)
    converse(terminal, "one")
    terminal.enter("/edit")
    terminal.see("Editing")
    terminal.press("ctrl+c")
    converse(terminal, "two")
    assert agent.history == [("one", "echo one")]


class Reader:
    """Takes no images, and answers with the files that it is given."""

    async def capacity(self):
        return Capacity(images=False)

    async def __call__(self, request):
        for part in request.prompt.files:
            yield f"{part.attributes['name']} is {(await request.read(part)).decode()!r}\n\n"


def test_files_are_attached_by_name_or_by_dropping_them(chat, tmp_path):
    (tmp_path / "notes.txt").write_bytes("Café au lait\r\n".encode("utf-16"))
    (tmp_path / "my list.txt").write_text("eggs")
    terminal = chat(Reader())
    terminal.type("/attach not\t")
    terminal.see("/attach notes.txt")
    terminal.press("enter")
    terminal.see("+ notes.txt")
    terminal.paste(shlex.quote(str(tmp_path / "my list.txt")) + " ")
    terminal.see("+ my list.txt (4 B)")
    converse(terminal, "Read these")
    assert "notes.txt is 'Café au lait\\n'" in terminal.text
    assert "my list.txt is 'eggs'" in terminal.text


def test_a_file_that_is_refused_is_named_and_the_others_are_kept(chat, tmp_path):
    (tmp_path / "kept.txt").write_text("kept")
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    (tmp_path / "huge.txt").write_bytes(bytes(21 * 2**20))
    terminal = chat(Reader())
    for name in ("kept.txt", "photo.png", "huge.txt", "absent.txt", ".", ""):
        terminal.enter(f"/attach {name}")
    terminal.see("Usage: /attach FILE")
    terminal.paste("/attach a\0")
    terminal.press("enter")
    terminal.see("null character")
    for reason in ("photo.png is an image", "huge.txt is over", "read absent.txt", "is not a file"):
        assert reason in terminal.text
    assert "+ kept.txt" in terminal.screen
    terminal.enter("/detach")
    terminal.see_gone("+ kept.txt")


def test_a_prompt_that_is_refused_comes_back_as_the_draft(chat):
    terminal = chat(Script(first=[Pause()]))
    for line in ("first", *map(str, range(20)), "one too many"):
        terminal.enter(line)
    terminal.see("✗")
    terminal.see("┃ one too many")


def test_the_meter_tells_how_full_the_window_is_and_what_is_left_out(chat):
    async def forgetful(request):
        yield Metadata({"context_window": 1000, "context_from": request.turn})
        yield Usage(700, 50)

    terminal = chat(forgetful)
    converse(terminal, "early", "late")
    assert "750 of 1,000 tokens (75%) · 1 left out" in terminal.screen
    terminal.enter("/context")
    terminal.see("These no longer reach the model:\n  › early\n\n")


def test_conversations_are_renamed_listed_searched_and_opened(chat):
    agent = Script()
    terminal = chat(agent)
    converse(terminal, "crème brûlée")
    first = terminal.conversation
    terminal.enter("/rename Dessert")
    terminal.enter("/new")
    converse(terminal, "bicycles")
    second = terminal.conversation
    assert agent.history == []
    terminal.enter("/list")
    terminal.see("2  Dessert")
    terminal.enter("/search brulee")
    terminal.see("1  Dessert")
    terminal.enter("/open 1")
    terminal.see("◆ Dessert")
    terminal.see("› crème brûlée", 2)
    assert terminal.conversation == first
    terminal.enter(f"/open {terminal.url}/c/{second.upper()}")
    terminal.see("› bicycles", 2)
    for line, answer in {
        "/search zebra": "Nothing matches.",
        "/open 9": "No conversation is number 9.",
        "/open nonsense": "32 hex digits",
    }.items():
        terminal.enter(line)
        terminal.see(answer)
    assert terminal.text.count("› bicycles") == 2


async def test_long_lists_and_conversations_come_a_page_at_a_time(chat, backend):
    url = backend(Script())
    for number in range(16):
        async with chat_at(url) as other:
            await other.ask(f"topic {number:02}")
    async with chat_at(url, other.id) as other:
        for number in range(25):
            await other.ask(f"turn {number:02}")
    terminal = chat(url, "--conversation", other.id)
    terminal.see("echo turn 24")
    assert "/older shows them" in terminal.text
    assert "echo turn 00" not in terminal.text
    terminal.enter("/older")
    terminal.see("echo turn 24", 2)
    assert "echo turn 00" in terminal.text
    terminal.enter("/list")
    terminal.see("/more lists more")
    terminal.enter("/more")
    terminal.see("16  topic 00")


def test_export_writes_markdown_or_json_and_overwrites_nothing(chat, tmp_path):
    terminal = chat(Script())
    converse(terminal, "keep this")
    for name in ("", "kept.json", "kept.json"):
        terminal.enter(f"/export {name}")
    terminal.see("Can't write kept.json: File exists.")
    assert "echo keep this" in (tmp_path / f"inkset-{terminal.conversation[:8]}.md").read_text()
    assert json.loads((tmp_path / "kept.json").read_text())["id"] == terminal.conversation
    terminal.enter("/copy")
    terminal.see("clipboard")
    assert "\x1b]52;c;ZWNobyBrZWVwIHRoaXM=\x07" in terminal.output


def test_delete_asks_first_and_takes_the_typed_history_with_it(chat):
    def listed():
        return fetch(terminal.url, "GET", "/api/conversations").json()["conversations"]

    terminal = chat(Script())
    converse(terminal, "elsewhere")
    terminal.type("/new\rmy secret\r")  # typed ahead, and still kept with its own conversation
    terminal.see("Completed and saved", 2)
    terminal.type("/delete\rn\r")
    terminal.see("Nothing was deleted.")
    assert len(listed()) == 2
    terminal.type("/delete\ry\r")
    terminal.see("Live at", 3)
    assert len(listed()) == 1
    assert "Another client" not in terminal.text
    terminal.press("up")
    terminal.see("┃ /new")


def test_a_delete_from_another_client_is_told_and_leaves_no_prompt_behind(chat, tmp_path):
    terminal = chat(Script(secret=["So far", Pause()]))
    converse(terminal, "elsewhere")
    terminal.type("/new\rsecret\r")
    terminal.see("So far")
    fetch(terminal.url, "DELETE", f"/api/conversations/{terminal.conversation}")
    terminal.see("Another client deleted this conversation.")
    terminal.press("up")
    terminal.see("┃ /new")
    later = chat(terminal.url)
    later.press("up")
    later.see("┃ elsewhere")
    assert not list((tmp_path / "xdg_state_home").rglob("*"))
