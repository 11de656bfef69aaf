"""Every scenario, in a browser, with a reload in the middle of it."""

import pytest
from playwright.sync_api import expect

from inkset import Event, InksetError
from inkset.gallery import PAGE, SCENARIOS, script_for
from inkset.testing import Pause
from tests.support.browser import SAVED
from tests.support.processes import Server

# What each scenario has drawn by its end.
SHOWN = {
    "Streaming Markdown": ("td strong", "1.00"),
    "Reasoning and code": (".code .function", "height"),
    "Tools and approval": (".approval p", "Book berth C14 for 28.00?"),
    "Artifacts": (".card b", "Tide card"),
    "Generative UI": (".tide b", "3.6 m"),
    "Structured data": ("dd dd", "05:10"),
    "A plan in steps": ("li[data-state=failed]", "Call the coastguard failed"),
    "Citations": ("cite a", "Harbour pilot's notes"),
    "Images and files": (".picture:has(img), .file", ""),
    "Errors and retry": (".failure button", "Retry"),
    "Custom events": (".badge", "This answer cost 2 credits."),
    "Pacing": ("h3", "Pacing off"),
    "The reducer alone": (".replay ul li:last-child", "textHigh water is at 05:42."),
}


def hurried(halfway=None):
    """The gallery's agent with no pauses, but for one."""

    async def agent(request):
        steps = []
        try:
            for step in script_for(request):
                if isinstance(step, Event):
                    steps.append(step)
        except InksetError as error:
            steps.append(error)
        for index, step in enumerate(steps):
            if halfway and index == len(steps) // 2:
                halfway.reached.set()
                await halfway.released
            if isinstance(step, InksetError):
                raise step
            yield step

    return agent


def play(reader, name):
    reader.page.locator(".starters").get_by_text(name, exact=True).click()


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_scenario_ends_the_same_for_a_tab_that_reloads_in_the_middle(chat, visit, name):
    halfway = Pause()
    steady = chat(hurried(halfway), page=PAGE)
    play(steady, name)
    halfway.reached.wait()
    reloading = visit(steady.page.url)
    reloading.sees("Generating")
    reloading.page.reload()
    reloading.sees("Generating")
    halfway.release()
    selector, text = SHOWN[name]
    for reader in (steady, reloading):
        expect(reader.turns.locator(".facts")).to_contain_text("Scripted scenario")
        expect(reader.turns.locator(selector).first).to_have_text(text)
        expect(reader.page.locator("#events li").last).to_contain_text("turn_")
    assert reloading.turns.inner_html() == steady.turns.inner_html()

    reloading.page.evaluate("fetch('api/conversations?q=tide')")  # a search folds finished turns
    reloading.page.reload()
    expect(reloading.turns).to_have_count(1)
    assert reloading.turns.inner_html() == steady.turns.inner_html()


def test_the_scenarios_that_ask_something_go_on_with_the_answer(chat):
    reader = chat(hurried(), page=PAGE)
    reader.ask("Tools and approval", "Waiting for approval")
    reader.button("Approve").click()
    expect(reader.answers.last).to_contain_text("Berth C14 is yours")

    reader.button("Generative UI").click()
    reader.button("A sloop").click()
    reader.page.get_by_label("Name", exact=True).fill("Ada")
    reader.button("Book").click()
    booking = "Name: Ada People: 2 Tide: Morning Life jackets: yes"
    expect(reader.prompts.last).to_have_text(booking)
    expect(reader.answers.last).to_contain_text("Fair winds!")

    reader.send("Errors and retry")
    reader.turns.locator(".failure button").click()
    expect(reader.answers.last).to_contain_text("easing by noon")
    expect(reader.ask("Anything else")).to_contain_text("scripted")


def test_the_command_serves_the_gallery_with_its_log_open(visit, store):
    with Server("--store", store, command="gallery") as server:
        reader = visit(server.url)
        reader.page.get_by_role("switch").evaluate(
            """button => {
                 window.flips = [];
                 new MutationObserver(() => flips.push(button.ariaChecked))
                   .observe(button, { attributes: true });
               }"""
        )
        play(reader, "Pacing")
        reader.sees(SAVED)
        assert reader.page.evaluate("flips") == ["false", "true"]
        expect(reader.page.locator("#counts")).to_contain_text("custom 2")
