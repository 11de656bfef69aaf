"""The queue, branches, attachments, the meter, and finding and keeping."""

import json
import re
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from inkset import Limits, new_id
from inkset.gallery.seascape import seascape
from inkset.testing import Pause
from tests.support.agents import Script, forgetful
from tests.support.browser import SAVED
from tests.support.chats import fetch
from tests.web.networks import Cable

GIVE_FILE = """(target, [how, name]) => {
  const data = new DataTransfer();
  data.items.add(new File([`text of ${name}`], name));
  const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
  target.dispatchEvent(new (how === "drop" ? DragEvent : ClipboardEvent)(how, options));
}"""


def test_prompts_queue_behind_an_answer_and_can_be_withdrawn(chat, visit):
    pause = Pause()
    agent = Script(one=["First", pause])
    reader = chat(agent)
    for text in ("one", "two", "three"):
        reader.send(text)
    other = visit(reader.page.url)
    expect(other.turns.locator(".outcome")).to_have_text(["Queued", "Queued"])
    other.button("Withdraw").first.click()
    expect(reader.turns.locator(".outcome").last).to_have_text("Queued")
    expect(reader.button("Withdraw")).to_have_count(1)
    pause.release()
    expect(reader.answers.last).to_have_text("echo three")
    assert [request.text for request in agent.requests] == ["one", "three"]


def test_a_prompt_that_the_queue_has_no_room_for_comes_back_as_the_draft(chat):
    reader = chat(Script(one=[Pause()]))
    for text in ("one", *["more"] * 20, "too many"):
        reader.send(text)
    expect(reader.problem).to_contain_text("20")
    expect(reader.draft).to_have_value("too many")
    expect(reader.button("Withdraw")).to_have_count(20)


def test_retry_and_edit_make_branches_and_the_chosen_one_is_continued(chat):
    agent = Script()
    reader = chat(agent)
    reader.ask("one")
    reader.button("Retry").click()
    expect(reader.turns.locator(".branches")).to_have_text("2 / 2")
    reader.sees(SAVED)
    reader.button("Edit prompt").click()
    reader.page.get_by_label("Edited prompt").fill("uno")
    reader.button("Send edit").click()
    expect(reader.answers).to_have_text(["echo uno"])
    reader.button("Previous branch").click()
    expect(reader.turns.locator(".branches")).to_have_text("2 / 3")
    expect(reader.button("Previous branch")).to_be_focused()
    reader.page.reload()
    expect(reader.turns.locator(".branches")).to_have_text("2 / 3")
    reader.ask("two")
    assert agent.history == [("one", "echo one")]
    expect(reader.answers).to_have_text(["echo one", "echo two"])


async def reads_files(request):
    for part in request.prompt.files:
        data = await request.read(part)
        yield f"{part.attributes['name']}={len(data) if part.kind == 'image' else data.decode()};"


@pytest.fixture
def pick(tmp_path):
    def pick(reader, name, data):
        (tmp_path / name).write_bytes(data)
        with reader.page.expect_file_chooser() as chooser:
            reader.button("Attach files").click()
        chooser.value.set_files(tmp_path / name)

    return pick


def test_files_are_picked_dropped_and_pasted_and_outlast_a_lost_connection(visit, serve, pick):
    with Cable(serve(reads_files)) as cable:
        reader, picture = visit(cable.url), seascape() + bytes(3_000_000)
        pick(reader, "dawn.png", picture)
        pick(reader, "wide.txt", "héllo".encode("utf-16"))
        for gift in (["drop", "a"], ["paste", "b"], ["drop", "unwanted"]):
            reader.draft.evaluate(GIVE_FILE, gift)
        reader.button("Remove unwanted").click()
        expect(reader.page.locator("#attachments [aria-busy=false]")).to_have_count(4)
        cable.pull()
        reader.sees("Reconnecting")
        cable.plugged = True
        told = f"dawn.png={len(picture)};wide.txt=héllo;a=text of a;b=text of b;"
        expect(reader.ask("look")).to_have_text(told)
        assert reader.until("document.querySelector('.prompt img').naturalWidth") == 1200
        expect(reader.page.locator("#attachments .file")).to_have_count(0)


KEPT_FILES = """new Promise((resolve) => {
  indexedDB.open("inkset").onsuccess = ({ target }) => {
    const counting = target.result.transaction("files").objectStore("files").count();
    counting.onsuccess = () => resolve(counting.result);
  };
})"""


def attach(reader, *names):
    for name in names:
        reader.draft.evaluate(GIVE_FILE, ["drop", name])
    expect(reader.page.locator("#attachments [aria-busy=false]")).to_have_text(names)


def test_a_drafts_files_survive_a_reload_and_stay_with_its_conversation(chat):
    reader = chat(reads_files)
    chips = reader.page.locator("#attachments [aria-busy=false]")
    reader.ask("first")
    attach(reader, "a", "b", "unwanted")
    reader.button("Remove unwanted").click()
    reader.button("New conversation").click()
    expect(chips).to_have_count(0)
    reader.page.go_back()
    reader.page.reload()
    expect(chips).to_have_text(["a", "b"])
    expect(reader.ask("look")).to_have_text("a=text of a;b=text of b;")
    reader.until(f"{KEPT_FILES}.then((count) => !count)")


def test_a_prompt_that_never_left_takes_its_files_through_a_reload(visit, serve):
    with Cable(serve(reads_files)) as cable:
        reader = visit(cable.url)
        attach(reader, "a")
        cable.pull()
        reader.sees("Reconnecting")
        reader.send("look")
        reader.page.goto("about:blank")
        cable.plugged = True
        reader.page.go_back()
        expect(reader.answers).to_have_text(["a=text of a;"])
        expect(reader.draft).to_have_value("")


def test_files_left_for_a_week_are_dropped_and_a_draft_that_wants_them_names_each(chat):
    reader = chat(reads_files)
    attach(reader, "a", "b")
    reader.page.clock.set_fixed_time(datetime.now() + timedelta(days=8))
    later = reader.page.context.new_page()
    later.goto(reader.page.url)
    reader.until(f"{KEPT_FILES}.then((count) => !count)")
    reader.page.reload()
    expect(reader.problem).to_have_text(re.compile("a can't be read.* b can't be read"))
    expect(reader.page.locator("#attachments .file")).to_have_count(0)


def test_a_delete_takes_the_draft_and_its_files_along(chat):
    reader = chat(Script())
    reader.ask("hi")
    reader.draft.fill("secret")
    attach(reader, "a")
    from_menu(reader, "Delete").click()
    reader.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    reader.until(f"{KEPT_FILES}.then((count) => !count && !sessionStorage.length)")


def test_what_is_refused_is_named_and_the_draft_is_kept(chat, pick):
    reader = chat(Script(), limits=Limits(prompt_bytes=10, attachments=1))
    reader.draft.fill("a draft that is too long")
    pick(reader, "paper.pdf", b"%PDF-1.7")
    expect(reader.problem).to_contain_text("paper.pdf can't be attached")
    pick(reader, "huge.txt", b"x" * 21 * 2**20)
    expect(reader.problem).to_have_text("huge.txt is over the limit of 20 MiB.")
    pick(reader, "fine.txt", b"fine")
    pick(reader, "extra.txt", b"extra")
    expect(reader.problem).to_contain_text("extra.txt can't be attached")
    reader.button("Send").click()
    expect(reader.problem).to_contain_text("10")
    expect(reader.draft).to_have_value("a draft that is too long")
    expect(reader.page.locator("#attachments .file")).to_have_text(["fine.txt"])
    reader.ask("short")
    expect(reader.turns.locator(".file")).to_have_text("fine.txt (4 B)")


def test_the_meter_tells_how_full_the_window_is_and_which_turns_are_left_out(chat):
    reader = chat(forgetful)
    reader.ask("one")
    expect(reader.page.locator("#meter")).to_have_text("250 of 1,000 tokens (25%)")
    reader.ask("two")
    expect(reader.page.locator(".left-out .said")).to_have_text(["one"])


def from_menu(reader, name):
    reader.button("Conversation menu").click()
    return reader.page.locator("#menu").get_by_text(name)


def test_a_conversation_is_renamed_found_exported_and_deleted(chat, visit):
    reader = chat(Script(tides=["Le café ferme à marée haute."]))
    links = reader.page.locator("#conversations a")
    reader.ask("tides")
    other_tab = visit(reader.page.url)
    reader.page.bring_to_front()
    from_menu(reader, "Rename").click()
    reader.page.get_by_label("Title").fill("Harbour")
    reader.button("Save").click()
    expect(other_tab.page).to_have_title("Harbour · Inkset")
    reader.button("New conversation").click()
    reader.ask("winds")
    expect(links).to_have_text(["winds", "Harbour"])

    reader.page.get_by_role("searchbox").fill("maree")
    expect(links).to_contain_text(["marée haute"])
    links.click()
    expect(reader.prompts).to_have_text(["tides"])
    name, markdown = reader.downloaded(from_menu(reader, "Export as Markdown"))
    assert name.endswith(".md")
    assert "Le café ferme" in markdown.decode()
    assert json.loads(reader.downloaded(from_menu(reader, "JSON"))[1])["title"] == "Harbour"

    from_menu(reader, "Delete").click()
    reader.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(reader.page.locator("#conversations")).to_have_text("Nothing matches.")
    expect(other_tab.turns).to_have_count(0)


def test_a_long_conversation_opens_at_its_end_and_older_turns_load_on_scroll(visit, serve):
    url, id = serve(Script()), new_id()
    for number in range(70):
        message = "needle" if number == 5 else f"prompt {number}"
        assert (
            fetch(url, "POST", "/discussion", {"sessionId": id, "message": message}).status == 200
        )
    with Cable(url) as cable:
        reader = visit(f"{cable.url}/c/{id}")
        expect(reader.answers.get_by_text("echo prompt 69")).to_be_in_viewport()
        expect(reader.turns).to_have_count(20)
        reader.page.evaluate("scroller.scrollTop = 0")
        expect(reader.turns).to_have_count(40)
        expect(reader.page.get_by_text("echo prompt 50")).to_be_in_viewport()
        cable.pull()
        reader.sees("Reconnecting")
        cable.plugged = True
        reader.sees(SAVED)
        expect(reader.page.get_by_text("echo prompt 50")).to_be_in_viewport()
        expect(reader.turns).to_have_count(40)

        reader.page.get_by_role("searchbox").fill("needle")
        reader.page.locator("#conversations small").click()
        expect(reader.answers.get_by_text("echo needle")).to_be_in_viewport()


def test_a_list_that_was_lengthened_stays_so_when_a_conversation_is_opened(visit, serve):
    url = serve(Script())
    for number in range(55):
        fetch(url, "POST", "/discussion", {"sessionId": new_id(), "message": f"chat {number}"})
    reader = visit(url)
    links = reader.page.locator("#conversations a")
    reader.button("Show more").click()
    expect(links).to_have_count(55)
    links.last.click()
    expect(reader.page.locator("#conversations [aria-current]")).to_have_text("chat 0")
    expect(links).to_have_count(55)


def test_a_delete_from_another_client_empties_the_tab_and_its_list(chat):
    reader = chat(Script(slow=["So far", Pause()]))
    links = reader.page.locator("#conversations a")
    reader.ask("slow", "Generating")
    expect(links).to_have_text(["slow"])
    url, _, conversation = reader.page.url.partition("/c/")
    fetch(url, "DELETE", f"/api/conversations/{conversation}")
    reader.sees("Ready")
    expect(reader.turns).to_have_count(0)
    expect(links).to_have_count(0)
