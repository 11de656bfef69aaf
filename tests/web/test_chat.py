"""Asking and reading."""

import re

from playwright.sync_api import expect

from inkset import Finish, InksetError, Metadata, Pacing, Page, Starter, Usage
from inkset.testing import Pause
from tests.support.agents import Script
from tests.support.browser import SAVED
from tests.web.networks import Cable

HOSTILE = '<img src=x onerror=alert(1)> & "q" {0} </p><script>alert(2)</script>'


def test_an_answer_streams_and_then_says_how_it_ended(chat):
    pause = Pause()
    ending = [Metadata({"model": "m-1"}), Usage(1200, 34), Finish("length")]
    reader = chat(Script(hi=["Use **fresh ", pause, "yeast**.", *ending]))
    reader.send("hi")
    expect(reader.answers.locator("strong")).to_have_text("fresh")
    reader.sees("Generating")
    expect(reader.page).to_have_url(re.compile("/c/[0-9a-f]{32}$"))
    pause.release()
    reader.sees(SAVED)
    facts = [SAVED, "m-1", "1,200 in, 34 out", "Cut off at the token limit"]
    expect(reader.turns.locator(".facts > span")).to_have_text(facts)
    expect(reader.page.locator("#announcer")).to_have_text(f"{SAVED}. Use fresh yeast.")
    expect(reader.page).to_have_title("hi · Inkset")


def test_stop_keeps_what_was_said_and_reaches_the_agent(chat):
    agent = Script(hi=["So far", Pause()])
    reader = chat(agent)
    reader.send("hi")
    expect(reader.answers).to_have_text("So far")
    reader.button("Stop").click()
    reader.sees("Stopped and saved")
    expect(reader.button("Stop")).to_have_count(0)
    expect(reader.answers).to_have_text("So far")
    assert agent.finished == ["hi"]


def test_a_failure_gives_its_reason_and_offers_retry_only_where_it_can_help(chat):
    errors = {
        "a": InksetError("provider", "It broke."),
        "b": InksetError("context_overflow", "Big."),
    }
    reader = chat(Script(**{prompt: [error] for prompt, error in errors.items()}))
    reader.ask("a", "Failed")
    reader.ask("b", "Failed")
    expect(reader.turns.locator(".failure")).to_have_text(
        ["Failed: It broke.Retry", "Failed: Big."]
    )


def test_copy_gives_the_source_of_an_answer_or_of_one_block(chat):
    source = "Run **this**:\n\n```python\nprint('é <b>')\n```\n"
    reader = chat(Script(hi=[source]))
    answer = reader.ask("hi")
    expect(answer.locator("figcaption")).to_have_text("python")
    assert reader.copied(reader.button("Copy answer")) == source
    assert reader.copied(reader.button("Copy code")) == "print('é <b>')\n"


def test_enter_sends_except_with_shift_or_during_composition(chat):
    reader = chat(Script())
    reader.draft.fill("one")
    reader.draft.press("Shift+Enter")
    keyboard = reader.page.context.new_cdp_session(reader.page)
    keyboard.send("Input.imeSetComposition", {"text": "に", "selectionStart": 1, "selectionEnd": 1})
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    keyboard.send("Input.insertText", {"text": "二"})
    expect(reader.draft).to_have_value("one\n二")
    reader.draft.press("Enter")
    expect(reader.answers).to_have_text(["echo one 二"])


def test_a_draft_that_cannot_be_sent_comes_back_with_the_reason(chat):
    reader = chat(Script())
    reader.sees("Ready")
    reader.draft.evaluate(r"box => { box.value = '\ud83d' }")
    reader.draft.press("a")
    reader.draft.press("Enter")
    expect(reader.problem).to_contain_text("surrogate")
    assert reader.draft.evaluate("box => box.value.length") == 2
    reader.ask("fine")


def test_a_draft_survives_a_reload_and_stays_with_its_conversation(chat):
    reader = chat(Script())
    reader.draft.fill("first")
    reader.page.reload()
    expect(reader.draft).to_have_value("first")
    reader.ask("first")
    reader.draft.fill("second")
    reader.page.reload()
    expect(reader.draft).to_have_value("second")
    reader.button("New conversation").click()
    expect(reader.draft).to_have_value("")
    reader.page.go_back()
    expect(reader.draft).to_have_value("second")
    expect(reader.answers).to_have_text(["echo first"])


def test_the_keyboard_alone_can_ask_stop_edit_and_move_on(chat):
    reader = chat(Script(hi=["So far", Pause()]))
    keys = reader.page.keyboard
    expect(reader.draft).to_be_focused()
    keys.type("hi\n")
    expect(reader.answers).to_have_text("So far")
    keys.press("Escape")
    reader.sees("Stopped and saved")
    for name in ("Retry", "Copy answer", "Edit prompt"):
        keys.press("Shift+Tab")
        expect(reader.button(name)).to_be_focused()
    keys.press("Enter")
    keys.type(" again\n")
    expect(reader.answers).to_have_text(["echo hi again"])
    keys.press("Control+k")
    expect(reader.page.get_by_role("searchbox")).to_be_focused()
    keys.press("Control+Shift+O")
    expect(reader.turns).to_have_count(0)
    expect(reader.draft).to_be_focused()


def test_escape_closes_what_is_open_before_it_stops_an_answer(visit, serve):
    url = serve(Script(hi=["So far", Pause()]))
    reader = visit(url, viewport={"width": 360, "height": 640})
    keys = reader.page.keyboard
    reader.ask("hi", "Generating")
    keys.press("Control+k")
    expect(reader.button("Conversations")).to_have_attribute("aria-expanded", "true")
    keys.press("Escape")
    expect(reader.button("Conversations")).to_have_attribute("aria-expanded", "false")
    reader.button("Event log").press("Enter")
    reader.page.get_by_role("switch").press("Escape")
    expect(reader.button("Event log")).to_be_focused()
    expect(reader.page.locator("#log")).to_be_hidden()
    reader.sees("Generating")
    reader.button("Stop").press("Enter")
    reader.sees("Stopped and saved")
    expect(reader.draft).to_be_focused()


def test_a_phone_raises_no_keyboard_over_a_conversation_that_it_opens(visit, serve):
    reader = visit(serve(Script()), is_mobile=True, has_touch=True)
    reader.ask("hi")
    reader.page.get_by_role("link", name="hi").tap()
    expect(reader.answers).to_have_text("echo hi")
    expect(reader.draft).not_to_be_focused()


def test_an_app_sets_the_title_the_greeting_and_the_starters(chat):
    starters = ["Plain", Starter(HOSTILE, "Described")]
    reader = chat(Script(), page=Page(title=HOSTILE, greeting="Ahoy", starters=starters))
    expect(reader.page.get_by_role("heading", name="Ahoy")).to_be_visible()
    expect(reader.page).to_have_title(HOSTILE)
    reader.page.get_by_text("Described").click()
    expect(reader.answers).to_have_text(f"echo {HOSTILE}")
    for place in (reader.prompts, reader.page.locator("#conversations"), reader.page.locator("h1")):
        expect(place).to_have_text(HOSTILE)
    expect(reader.page.locator("body img, body script")).to_have_count(0)


def test_it_fits_a_phone_in_the_dark_and_reads_right_to_left(visit, serve):
    wide = "مرحبا بالعالم\n\nEnglish " + "x" * 300 + "\n\n```\n" + "y" * 300 + "\n```\n\n"
    url = serve(Script(hi=[wide, "|" + " column |" * 20 + "\n|" + "-|" * 20]))
    reader = visit(url, viewport={"width": 360, "height": 640}, color_scheme="dark")
    paragraphs = reader.ask("hi").locator("p")
    expect(paragraphs.first).to_have_css("direction", "rtl")
    expect(paragraphs.last).to_have_css("direction", "ltr")
    assert reader.page.evaluate("scroller.scrollWidth <= innerWidth")
    expect(reader.button("New conversation")).to_be_hidden()
    reader.button("Conversations").click()
    expect(reader.button("New conversation")).to_be_visible()

    body = reader.page.locator("body")
    expect(body).to_have_css("background-color", "rgb(26, 26, 30)")
    reader.button("Switch theme").click()
    reader.page.reload()
    expect(body).to_have_css("background-color", "rgb(253, 252, 250)")


def test_the_event_log_counts_paced_events_and_leaves_the_chat_alone(chat):
    reader = chat(Script(hi=["word " * 40]))
    reader.ask("hi")
    reader.page.evaluate(
        """window.redraws = 0; new MutationObserver(() => redraws++).observe(
             turns, { subtree: true, childList: true, attributes: true, characterData: true })"""
    )
    reader.button("Event log").click()
    rows = reader.page.locator("#events li")
    expect(rows.last).to_have_text('turn_ended "completed"')
    deltas = rows.filter(has_text="text_delta").count()
    assert deltas > 1
    expect(reader.page.locator("#counts")).to_contain_text(f"text_delta {deltas}")
    assert reader.page.evaluate("redraws") == 0

    reader.page.get_by_role("switch").click()
    expect(reader.page.get_by_role("switch")).not_to_be_checked()
    reader.ask("hi")
    expect(reader.page.locator("#counts")).to_contain_text("turn_ended 2")
    assert rows.filter(has_text="text_delta").count() == deltas + 1


def test_the_pacing_switch_brings_back_the_apps_own_pacing(chat):
    at_once = Pacing(min_characters=200, max_characters=200)
    reader = chat(Script(hi=["word " * 40]), page=Page(pacing=at_once, event_log=True))
    for checked in (False, True):
        reader.page.get_by_role("switch").click()
        expect(reader.page.get_by_role("switch")).to_be_checked(checked=checked)
    reader.ask("hi")
    expect(reader.page.locator("#counts")).to_contain_text("turn_ended 1")
    expect(reader.page.locator("#counts")).to_contain_text("text_delta 1")


def test_nothing_comes_from_another_host_without_a_click(visit, serve):
    url = serve(lambda request: Script(hi=[f"![A drop]({elsewhere})"])(request))
    elsewhere = url.replace("localhost", "127.0.0.1") + "/page/icon.svg"
    reader, requested = visit(url), []
    reader.page.on("request", lambda request: requested.append(request.url))
    policy = reader.page.reload().headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy
    image = reader.ask("hi").get_by_role("button")
    expect(image).to_have_text("A drop 127.0.0.1")
    assert [each for each in requested if not each.startswith(url)] == []
    image.click()
    reader.until("document.querySelector('button.image img').naturalWidth")


def test_a_first_load_is_small(visit, serve):
    with Cable(serve(Script())) as cable:
        visit(cable.url).sees("Ready")
        assert cable.received < 60_000
