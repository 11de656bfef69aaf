"""The views: built in, and an app's own."""

import json
import socket

import pytest
from playwright.sync_api import expect

import inkset
from inkset import Page, component_part, custom_part, file_part, html
from inkset.testing import Pause
from inkset.web import MARKDOWN
from tests.support.agents import Script, asker
from tests.support.browser import SAVED

HOSTILE = "<img src=x>\"'{0}"


def test_a_tool_call_shows_its_arguments_progress_and_result(chat):
    arguments, running = Pause(), Pause()
    steps = [
        inkset.ToolCallStarted("c", "weather"),
        inkset.ToolArgumentsDelta('{"city": "Par', "c"),
        arguments,
        inkset.ToolArgumentsDelta('is"}', "c"),
        inkset.ToolCallReady("c"),
        inkset.ToolProgress("c", "Halfway", 0.5),
        running,
        inkset.ToolResult("c", "Sunny"),
    ]
    reader = chat(Script(hi=steps))
    reader.send("hi")
    expect(reader.answers.locator("summary, dt, dd")).to_have_text(
        ["weatherPreparing", "city", "Par"]
    )
    arguments.release()
    expect(reader.answers.get_by_text("Halfway").locator("progress")).to_have_attribute(
        "value", "0.5"
    )
    running.release()
    expect(reader.answers.locator("summary")).to_have_text("weatherDone")
    expect(reader.answers.get_by_text("Sunny")).to_be_hidden()
    reader.answers.locator("summary").click()
    for text in ("Paris", "Sunny"):
        expect(reader.answers.get_by_text(text)).to_be_visible()


def test_each_call_is_approved_or_declined_from_any_tab(chat, visit):
    reader = chat(asker)
    reader.ask("a b", "Waiting for approval")
    expect(reader.page.locator("#announcer")).to_contain_text("Waiting for approval")
    reader.button("Approve").first.dblclick(delay=200)
    expect(reader.button("Approve")).to_have_count(1)
    visit(reader.page.url).button("Decline").click()
    reader.sees(SAVED)
    expect(reader.answers).to_contain_text("a:True b:False")
    expect(reader.answers.locator("summary small")).to_have_text(["Done, approved", "Declined"])


def test_reasoning_folds_when_it_ends_but_the_reader_has_the_last_word(chat):
    thinking, answering = Pause(), Pause()
    steps = [inkset.ReasoningDelta("Hmm."), thinking, inkset.PartCompleted(), "Yes", answering, "!"]
    reader = chat(Script(hi=steps))
    reader.send("hi")
    thought = reader.answers.get_by_text("Hmm.")
    expect(thought).to_be_visible()
    thinking.release()
    expect(thought).to_be_hidden()
    reader.answers.get_by_text("Reasoning").click()
    answering.release()
    reader.sees(SAVED)
    expect(thought).to_be_visible()
    assert reader.copied(reader.button("Copy answer")) == "Yes!"


def test_reasoning_folds_once_the_answer_begins(chat):
    reader = chat(Script(hi=[inkset.ReasoningDelta("Hmm."), "Yes", Pause()]))
    reader.send("hi")
    expect(reader.answers.get_by_text("Yes")).to_be_visible()
    expect(reader.answers.get_by_text("Hmm.")).to_be_hidden()


def test_a_code_part_is_highlighted_when_it_completes_before_the_answer_does(chat):
    pause = Pause()
    code = inkset.PartStarted("code", "c", {"language": "python", "name": "a.py"}, "return 1")
    reader = chat(
        Script(hi=[code, pause, inkset.PartCompleted("c"), inkset.Status("Busy"), Pause()])
    )
    reader.send("hi")
    expect(reader.answers.locator("figcaption")).to_have_text("a.py python")
    expect(reader.answers.locator(".keyword")).to_have_count(0)
    pause.release()
    expect(reader.answers.locator(".keyword")).to_have_text("return")
    expect(reader.turns.locator(".activity")).to_have_text("Busy")


def test_text_from_an_agent_stays_text_in_every_view(chat):
    named = dict.fromkeys(("name", "title", "language", "schema"), HOSTILE)
    field = {"name": HOSTILE, "value": HOSTILE, "type": HOSTILE}
    steps = [
        *(inkset.PartStarted(kind, None, named, HOSTILE) for kind in ("code", "data", "artifact")),
        inkset.Citation(HOSTILE, "javascript:alert(1)", HOSTILE),
        inkset.Notice(HOSTILE),
        inkset.Plan([HOSTILE]),
        inkset.ToolCallStarted(HOSTILE, HOSTILE),
        inkset.ToolArgumentsDelta(json.dumps({HOSTILE: HOSTILE}), HOSTILE),
        inkset.ToolResult(HOSTILE, HOSTILE),
        component_part("choices", question=HOSTILE, options=[HOSTILE]),
        component_part("form", fields=[field, {"name": "getAttribute", "options": [HOSTILE]}]),
        component_part(HOSTILE),
        custom_part(HOSTILE, HOSTILE),
        file_part(HOSTILE, b"<script>alert(1)</script>", "text/html"),
        inkset.Metadata({"model": HOSTILE}),
        inkset.FollowUps([HOSTILE]),
    ]
    reader = chat(Script(hi=steps), page=Page(event_log=True))
    answer = reader.ask("hi")
    expect(answer.locator(".part")).to_contain_text([HOSTILE] * 12)
    expect(reader.page.locator("body img, a[href^=javascript]")).to_have_count(0)
    assert reader.downloaded(answer.locator("a.file"))[1] == b"<script>alert(1)</script>"


def test_an_app_adds_and_replaces_views_and_a_broken_one_falls_back(chat, caplog):
    def poem(part, place):
        frame = "<i>{}</i>" if part.streaming else "<blockquote>{}</blockquote>"
        return html("<h3>{}</h3>" + frame, part.attributes["title"], MARKDOWN)

    views = {
        "acme:poem": poem,
        "acme:plain": lambda part, place: f"<b>{part.text}</b>",
        "acme:broken": lambda part, place: 1 / 0,
        "acme:unseen": lambda part, place: None,
        "notice": lambda part, place: html("<mark>{}</mark>", part.text),
    }
    pause = Pause()
    steps = [
        inkset.PartStarted("acme:poem", "p", {"title": HOSTILE}, "Tide *in"),
        pause,
        inkset.TextDelta("*, tide out", "p"),
        custom_part("acme:plain", "plain"),
        custom_part("acme:broken", "its fallback"),
        custom_part("acme:unseen", "unseen"),
        inkset.Notice("mine"),
    ]
    reader = chat(Script(hi=steps), page=Page(views=views, css="mark { color: rgb(1, 2, 3) }"))
    reader.send("hi")
    expect(reader.answers.locator("i em")).to_have_text("in")
    pause.release()
    drawn = [HOSTILE + "Tide in, tide out", "<b>plain</b>", "its fallback", "", "mine"]
    expect(reader.answers.locator(".part")).to_have_text(drawn)
    expect(reader.answers.locator("blockquote em")).to_have_text("in")
    expect(reader.answers.locator("mark")).to_have_css("color", "rgb(1, 2, 3)")
    assert "ZeroDivisionError" in caplog.text


def test_a_components_form_comes_back_as_the_next_prompt(chat):
    def seat(row):
        return html('<form data-do="say">{}<input name="id"><button>Take</button></form>', row)

    agent = Script(hi=[component_part("seat", row=7)])
    reader = chat(agent, page=Page(components={"seat": seat}))
    reader.ask("hi").get_by_role("textbox").fill("7C")
    reader.button("Take").dblclick()
    reader.ask("next")
    expect(reader.prompts).to_have_text(["hi", "id: 7C", "next"])


def test_listeners_show_events_and_add_parts_and_do_so_again_after_a_reload(chat, caplog):
    listeners = {
        "acme:quota": lambda data, audience: audience.show(f"<{data['left']}> left"),
        "acme:tip": lambda data, audience: audience.add(custom_part("text", data)),
        "acme:broken": lambda data, audience: 1 / 0,
    }
    events = [("quota", {"left": 2}), ("broken", 0), ("tip", "**Tip**"), ("quota", {"left": 1})]
    steps = [inkset.Custom(f"acme:{name}", data) for name, data in events]
    reader = chat(Script(hi=steps), page=Page(listeners=listeners))
    reader.ask("hi")
    for _ in range(2):
        expect(reader.page.locator("#badges")).to_have_text("<1> left")
        expect(reader.turns.locator("strong")).to_have_text(["Tip"])
        reader.page.reload()
    assert "ZeroDivisionError" in caplog.text


def artifact(text, language="html", **options):
    return inkset.PartStarted(
        "artifact", None, {"name": "a.html", "language": language}, text, **options
    )


def test_an_artifact_streams_into_the_panel_and_has_versions_to_copy_and_download(chat):
    second, pause = "<p>two\r\n" + "é😀" * 9000, Pause()
    agent = Script(one=[artifact("<p>one", streaming=False)], two=[artifact(second), pause])
    reader = chat(agent)
    panel = reader.page.locator(".panel:popover-open")
    reader.ask("one")
    reader.send("two")
    expect(panel.locator("output")).to_have_text("2 / 2")
    expect(reader.button("Preview")).to_be_disabled()
    pause.release()
    reader.sees(SAVED)
    assert reader.downloaded(reader.button("Download artifact")) == ("a.html", second.encode())
    reader.button("Earlier version").click()
    expect(panel.locator("output")).to_have_text("1 / 2")
    assert reader.copied(reader.button("Copy artifact")) == "<p>one"
    reader.page.keyboard.press("Escape")
    expect(panel).to_have_count(0)
    expect(reader.turns.locator(".card").first).to_be_focused()
    reader.page.keyboard.press("Enter")
    reader.button("Event log").click()
    expect(reader.page.locator("#log")).to_be_visible()


@pytest.mark.parametrize("scripts", [False, True])
def test_a_preview_waits_for_a_click_and_reaches_neither_the_network_nor_the_page(chat, scripts):
    with socket.create_server(("127.0.0.1", 0)) as witness:
        url = f"http://127.0.0.1:{witness.getsockname()[1]}/"
        source = f"""<link rel=preconnect href={url}><meta http-equiv=refresh content="0;url={url}">
            <style>h1 {{ color: rgb(1, 2, 3); background: url({url}) }}</style><h1>Still</h1>
            <img src={url}><iframe src={url}></iframe><a href={url}>Away</a><script>
            let page = "reached"; try {{ parent.document }} catch {{ page = "out of reach" }}
            fetch("{url}").catch(() => document.querySelector("h1").append(", ", page))</script>"""
        reader = chat(
            Script(hi=[artifact(source, streaming=False)]), page=Page(preview_scripts=scripts)
        )
        reader.ask("hi").get_by_role("button").click()
        expect(reader.page.locator("iframe")).to_have_count(0)
        reader.button("Preview").click()
        preview = reader.page.frame_locator("iframe")
        expect(preview.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
        preview.get_by_text("Away").click()
        expect(preview.locator("h1")).to_have_text("Still, out of reach" if scripts else "Still")
        reader.button("Source").click()
        witness.setblocking(False)
        with pytest.raises(BlockingIOError):
            witness.accept()
    assert all("Content Security Policy" in error for error in reader.errors)
    reader.errors.clear()


def test_a_megabyte_of_data_or_arguments_arrives_whole(chat):
    data = json.dumps([{"n": number} for number in range(80_000)])
    text = "word " * 200_000
    steps = [
        inkset.DataDelta(data),
        inkset.ToolCallStarted("c", "write"),
        inkset.ToolArgumentsDelta(json.dumps({"text": text}), "c"),
    ]
    reader = chat(Script(hi=steps))
    answer = reader.ask("hi")
    assert answer.locator(".data pre").text_content().endswith('{"n": 79999}]')
    assert answer.locator(".call dd").text_content() == text
    assert reader.copied(reader.button("Copy JSON")) == data
