"""The page follows the end of an answer until the reader scrolls up."""

from playwright.sync_api import expect

from inkset import Page
from inkset.testing import Pause
from tests.support.agents import Script

SCROLL_UP_AS_TEXT_ARRIVES = """async (part) => {
  const { visit } = await import("./page/visit.js");
  scroller.scrollTop = 100;
  visit.onFrame([["flow", part.id, [["blocks", 0, "<p>More</p>"]]]]);
  await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return scroller.scrollTop;
}"""
SHRINK_AND_GROW_WHILE_HIDDEN = """async (part) => {
  const { visit } = await import("./page/visit.js");
  const hide = (value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  };
  hide(true);
  scroller.scrollTop -= 500; // as when reasoning folds, and the answer then grows
  hide(false);
  visit.onFrame([["flow", part.id, [["blocks", 0, "<p>back</p>"]]]]);
}"""


def test_the_page_follows_the_answer_until_the_reader_scrolls_up(chat):
    pauses, lines = [Pause(), Pause()], "line\n\n" * 60
    steps = [lines, "one", pauses[0], lines, "two", pauses[1], lines, "three"]
    reader = chat(Script(hi=steps), page=Page(pacing=None))
    reader.send("hi")
    expect(reader.answers.get_by_text("one")).to_be_in_viewport()
    reader.answers.get_by_text("one").hover()
    reader.page.mouse.wheel(0, -5000)
    reader.until("scroller.scrollTop === 0")
    pauses[0].release()
    expect(reader.answers).to_contain_text("two")
    expect(reader.prompts).to_be_in_viewport()
    reader.button("Go to the end").click()
    pauses[1].release()
    expect(reader.answers.get_by_text("three")).to_be_in_viewport()


def test_a_scroll_up_holds_though_text_arrives_before_its_event(chat):
    reader = chat(Script(hi=["line\n\n" * 60, "end", Pause()]), page=Page(pacing=None))
    reader.send("hi")
    expect(reader.answers.get_by_text("end")).to_be_in_viewport()
    assert reader.answers.locator(".part").evaluate(SCROLL_UP_AS_TEXT_ARRIVES) == 100


def test_a_tab_that_was_hidden_still_follows(chat):
    reader = chat(Script(hi=["line\n\n" * 60, "end", Pause()]), page=Page(pacing=None))
    reader.send("hi")
    expect(reader.answers.get_by_text("end")).to_be_in_viewport()
    reader.answers.locator(".part").evaluate(SHRINK_AND_GROW_WHILE_HIDDEN)
    expect(reader.answers.get_by_text("back")).to_be_in_viewport()
