"""Reloads, lost connections, restarts and other tabs."""

from playwright.sync_api import expect

from inkset import Custom, Page, custom_part
from inkset.testing import Pause
from tests.support.agents import Script
from tests.support.browser import SAVED
from tests.support.chats import fetch
from tests.support.processes import Server
from tests.support.waiting import wait_until
from tests.web.networks import Cable

UNCONFIRMED = "Reconnecting; completion unconfirmed"


def test_a_reload_in_mid_answer_has_no_gap_and_nothing_doubled(chat):
    pause = Pause()
    reader = chat(Script(hi=["- one\n- **tw", pause, "o**\n- three"]))
    reader.send("hi")
    expect(reader.answers.locator("li")).to_have_text(["one", "tw"])
    reader.page.reload()
    expect(reader.answers.locator("li")).to_have_text(["one", "tw"])
    reader.sees("Generating")
    pause.release()
    reader.sees(SAVED)
    expect(reader.answers.locator("li")).to_have_text(["one", "two", "three"])


def test_a_dropped_connection_is_told_and_then_mended_in_place(visit, serve):
    first, second = Pause(), Pause()
    agent = Script(hi=["Done.\n\nOne", first, " two", second, " three"])
    with Cable(serve(agent)) as cable:
        reader = visit(cable.url)
        reader.ask("earlier")
        reader.send("hi")
        expect(reader.answers.last).to_contain_text("One")
        nodes = reader.answers.locator("p").element_handles()
        cable.pull()
        reader.sees(UNCONFIRMED)
        first.release()
        second.reached.wait()
        cable.plugged = True
        reader.sees("Generating")
        second.release()
        reader.sees(SAVED)
        assert [node.text_content() for node in nodes] == ["echo earlier", "Done.", "One two three"]
        assert all(node.evaluate("node => node.isConnected") for node in nodes)
        cable.pull()
        reader.sees("Reconnecting")


def test_the_parts_that_listeners_add_are_not_doubled_by_a_reconnect(visit, serve):
    pause = Pause()
    agent = Script(hi=[Custom("acme:tip", "One"), pause, Custom("acme:tip", "Two")])
    page = Page(listeners={"acme:tip": lambda tip, to: to.add(custom_part("notice", tip))})
    with Cable(serve(agent, page=page)) as cable:
        reader = visit(cable.url)
        reader.send("hi")
        expect(reader.turns.get_by_role("note")).to_have_text(["One"])
        pause.release()
        reader.sees(SAVED)
        cable.pull()
        reader.sees("Reconnecting")
        cable.plugged = True
        reader.sees(SAVED)
        expect(reader.turns.get_by_role("note")).to_have_text(["One", "Two"])


def test_a_prompt_whose_reply_was_lost_or_that_never_left_is_sent_once(visit, serve):
    agent = Script()
    with Cable(serve(agent)) as cable:
        reader = visit(cable.url)
        reader.sees("Ready")
        cable.deaf = True
        reader.send("one")
        reader.sees("Sending")
        expect(reader.page.locator(".welcome")).to_be_hidden()
        wait_until(lambda: agent.finished)
        cable.pull()
        reader.sees("Reconnecting")
        reader.send("two")
        expect(reader.page.locator("#outbox p")).to_have_text(["one", "two"])
        cable.deaf, cable.plugged = False, True
        reader.page.reload()
        expect(reader.answers).to_have_text(["echo one", "echo two"])
        expect(reader.page.locator("#outbox p")).to_have_count(0)
        assert [request.text for request in agent.requests] == ["one", "two"]


def test_after_a_killed_server_the_page_holds_exactly_what_was_saved(visit, store):
    with Server("tests.support.slow_app:app", "--store", store) as server:
        reader = visit(server.url)
        reader.send("count")
        expect(reader.answers).to_contain_text("5 5 5")
        server.kill()
        reader.sees(UNCONFIRMED)
        seen = reader.answers.text_content()
        server.start()
        reader.sees("Failed")
        path = reader.page.url.replace(server.url + "/c/", "/api/conversations/")
        [part] = fetch(server.url, "GET", path).json()["turns"][0]["answer"]["parts"]
        assert reader.answers.text_content() == part["text"].strip()
        assert part["text"].startswith(seen)
        reader.ask("again")


def test_ten_tabs_follow_one_answer_and_can_still_make_requests(chat, visit):
    pause = Pause()
    first = chat(Script(hi=["One", pause, " two"]))
    first.send("hi")
    expect(first.answers).to_have_text("One")
    tabs = [first, *(visit(first.page.url) for _ in range(9))]
    for tab in tabs:
        tab.sees("Generating")
    assert tabs[-1].page.evaluate("fetch('api/health').then((reply) => reply.ok)")
    pause.release()
    for tab in tabs:
        expect(tab.answers).to_have_text("One two")


def test_leaving_a_conversation_does_not_stop_its_answer(chat):
    pause = Pause()
    reader = chat(Script(hi=["One", pause, " two"]))
    reader.send("hi")
    expect(reader.answers).to_have_text("One")
    reader.button("New conversation").click()
    reader.ask("other")
    pause.release()
    reader.page.get_by_role("link", name="hi").click()
    expect(reader.answers).to_have_text(["One two"])
    reader.sees(SAVED)
