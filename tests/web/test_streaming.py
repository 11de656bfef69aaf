"""What the page shows while text arrives, and when it has."""

import asyncio
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from bench import shapes
from inkset import MarkdownStream, Page, PartCompleted, PartStarted, TextDelta
from inkset.testing import Pause
from inkset.web.flows import JsonFlow, MarkdownFlow
from tests.support.agents import Script
from tests.support.browser import SAVED
from tests.support.needs import DATA, shared

# The indexes of the cases whose edits do not draw the same as their HTML.
DIFFERING = """async (cases) => {
  const { edit } = await import("./page/edits.js");
  return cases.flatMap(([edits, html], index) => {
    const [edited, whole] = [document.createElement("div"), document.createElement("div")];
    edited.className = whole.className = "prose";
    edit(edited, edits);
    whole.innerHTML = html;
    for (const piece of edited.querySelectorAll(".piece")) {
      if (piece.matches("tbody")) piece.previousSibling.append(...piece.childNodes);
      piece.replaceWith(...piece.childNodes);
    }
    for (const each of [edited, whole]) each.normalize();
    return edited.isEqualNode(whole) ? [] : [index];
  });
}"""


def edits_of(flow, text, longest):
    async def draw():
        edits, start, sizes = [], 0, random.Random(text)
        while start < len(text):
            end = start + sizes.randint(1, longest)
            edits += await flow.feed(text[start:end])
            start = end
        return edits + await flow.finish()

    with ThreadPoolExecutor(1) as thread:  # Playwright has this thread's loop
        return thread.submit(asyncio.run, draw()).result()


def assert_draws(reader, flow, html_by_text):
    texts = [(text, longest) for text in html_by_text for longest in (1, 9, 5000)]
    cases = [(edits_of(flow(), text, longest), html_by_text[text]) for text, longest in texts]
    differing = reader.page.evaluate(f"json => ({DIFFERING})(JSON.parse(json))", json.dumps(cases))
    assert [texts[index] for index in differing] == []


def whole_html(text):
    stream = MarkdownStream()
    stream.feed(text)
    stream.finish()
    return stream.html()


def field_of(path, name):
    return [json.loads(line)[name] for line in path.read_text("utf-8").splitlines()]


def test_streamed_markdown_is_drawn_as_the_whole_is(chat):
    texts = field_of(DATA / "markdown.jsonl", "source")
    texts += [shapes.nested(shapes.answer(shape, 6000), "item") for shape in shapes.SHAPES]
    texts += ["[a]\n\nTitle\n===\n\n" * 60 + "[a]: https://example.org"]
    texts += ["😀 *😀 😀\n\n😀 `😀", "[a][b] 😀\n\n- [c][b]\n\n[b]: https://example.org"]
    assert_draws(chat(Script()), MarkdownFlow, {text: whole_html(text) for text in texts})


def test_an_item_that_arrives_whole_can_loosen_its_list(chat):
    pause = Pause()
    agent = Script(hi=["- a\n", pause, "- b\n\n  - c\n\n  - d\n- e\n"])
    reader = chat(agent, page=Page(pacing=None))
    reader.send("hi")
    expect(reader.answers).to_have_text("a")
    pause.release()
    reader.sees(SAVED)
    expect(reader.answers.locator("ul.loose")).to_have_count(2)


def test_a_soft_break_starts_a_line_and_adds_no_empty_one_after_a_formula(chat):
    reader = chat(Script(hi=["one\ntwo\n\n$$x$$ one\n\n$$x$$\none\n\none"]))
    paragraphs = reader.ask("hi").locator("p").all()
    two_lines, spaced, broken, line = (each.bounding_box()["height"] for each in paragraphs)
    assert two_lines == pytest.approx(2 * line, abs=1)
    assert broken == pytest.approx(spaced, abs=1)


def test_a_giant_paragraph_is_divided_and_stays_exact(chat):
    sentences = shapes.answer("paragraph", 13_000).strip()
    # In the last two, a mark that closes late takes back text from both sides of a seam.
    texts = [sentences, "x" + "😀" * 9000, "潮が満ちる。" * 1500]
    texts += [
        "x" * 3990 + late for late in (" [One. Two. Three.](https://a.org) b", " *A. b c d. e. f")
    ]
    reader = chat(Script(hi=[texts[1], "\n\n", sentences]))
    assert_draws(reader, MarkdownFlow, {text: whole_html(text) for text in texts})
    paragraphs = reader.ask("hi").locator("p")
    emoji, prose = (each.locator(".piece").all_text_contents() for each in paragraphs.all())
    assert {character for piece in emoji for character in piece} == {"😀"}
    assert len(prose) > 1
    assert all(piece.endswith(".") and len(piece) < 4200 for piece in prose)


def test_every_commonmark_example_is_drawn_as_the_whole_is(chat):
    texts = field_of(shared("commonmark/examples.jsonl"), "markdown")
    assert_draws(chat(Script()), MarkdownFlow, {text: whole_html(text) for text in texts})


def test_json_is_drawn_the_same_at_any_split_and_what_is_not_json_stays_as_written(chat):
    text, number = '<span class="string" dir="auto">{}</span>', '<span class="number">{}</span>'
    raw = '<pre dir="ltr">{}</pre>'
    drawings = {
        r' {"<a>" : [-1.5e3, "\u00e9\ud83d\ude00\n\\ud83d\ud83d"], "": {}, "c": null} ': (
            f"<dl><dt>&lt;a></dt><dd><ol><li>{number.format('-1.5e3')}</li>"
            "<li>" + text.format("é😀\n\\ud83d�") + "</li></ol></dd>"
            f"<dt></dt><dd><dl></dl></dd><dt>c</dt><dd>{number.format('null')}</dd></dl>"
        ),
        "12": number.format(12),
        '["cut': f"<ol><li>{text.format('cut')}</li></ol>",
        "[1, oops <b>]": f"<ol><li>{number.format(1)}</li></ol>{raw.format('oops &lt;b>]')}",
        r'"a\x"': text.format("a") + raw.format(r"\x&quot;"),
        "{} {}": "<dl></dl>" + raw.format("{}"),
        "[" * 20: "<ol><li>" * 15 + "<ol></ol>" + "</li></ol>" * 15 + raw.format("[" * 4),
    }
    assert_draws(chat(Script()), JsonFlow, drawings)


SELECT = """([selector, start, end]) => {
  const text = document.querySelector(selector).firstChild;
  getSelection().setBaseAndExtent(text, start, text, end);
}"""


def test_finished_nodes_stay_and_a_selection_survives_in_growing_text(chat):
    prose, code = Pause(), Pause()
    steps = ["# Title\n\nThe tide turns", prose, " and *turns* again.\n\n```python\nreturn 42\n"]
    reader = chat(Script(hi=[*steps, code, "```\n\nDone."]))
    reader.send("hi")
    expect(reader.answers).to_contain_text("turns")
    finished = reader.answers.locator("h1").element_handle()
    reader.page.evaluate(SELECT, [".prose p", 4, 8])
    prose.release()
    expect(reader.answers.locator("pre")).to_have_text("return 42")
    assert reader.page.evaluate("String(getSelection())") == "tide"
    expect(reader.answers.locator(".keyword")).to_have_count(0)

    reader.page.evaluate(SELECT, [".prose code", 2, 8])
    code.release()
    reader.sees(SAVED)
    expect(reader.answers.locator(".keyword")).to_have_text("return")
    assert reader.page.evaluate("String(getSelection())") == "turn 4"
    assert finished.evaluate("node => node.isConnected")


def test_long_lists_and_tables_read_the_same_while_they_grow_and_after_a_reload(chat):
    pause = Pause()
    rows = "".join(f"| {number} | row {number} |\n" for number in range(150))
    steps = ["1. item\n" * 150, "\n| n | name |\n|-|-|\n", rows, pause, "| last | row |\n"]
    reader = chat(Script(hi=steps))
    reader.send("hi")
    cells = [reader.answers.get_by_text(f"row {number}", exact=True) for number in (0, 148)]
    expect(cells[1]).to_be_visible()
    assert len({round(cell.bounding_box()["x"]) for cell in cells}) == 1
    pause.release()
    reader.sees(SAVED)
    streamed = reader.answers.inner_html()
    reader.page.reload()
    reader.sees(SAVED)
    assert reader.answers.inner_html() == streamed
    told = reader.page.context.new_cdp_session(reader.page).send("Accessibility.getFullAXTree")
    markers = [n["name"]["value"] for n in told["nodes"] if n["role"]["value"] == "ListMarker"]
    assert sorted(markers) == sorted(f"{number}. " for number in range(1, 151))


def test_a_closed_part_that_is_given_more_text_shows_it(chat):
    pause = Pause()
    steps = [PartStarted("text", "a", text="**One"), PartCompleted("a"), pause]
    reader = chat(Script(hi=[*steps, TextDelta(" two** [", "a")]))
    reader.send("hi")
    expect(reader.answers).to_have_text("**One")
    pause.release()
    expect(reader.answers).to_have_text("One two [")


@pytest.mark.parametrize("text", ["*a " * 350_000, "x" * 2**20], ids=["marks", "one line"])
def test_a_megabyte_is_parsed_off_the_event_loop(chat, monkeypatch, text):
    feed, on_the_loop = MarkdownStream.feed, [0]

    def watched(stream, piece):
        if threading.current_thread().name == "inkset-backend":
            on_the_loop.append(len(piece))
        return feed(stream, piece)

    monkeypatch.setattr(MarkdownStream, "feed", watched)
    reader = chat(Script(hi=[text, "the end"]))
    reader.ask("hi")
    reader.page.reload()
    reader.sees(SAVED)
    assert reader.answers.text_content() == text + "the end"
    assert max(on_the_loop) <= 1024


def test_a_cell_that_was_held_back_is_shown_when_its_answer_is_stopped(chat):
    reader = chat(Script(hi=["a | b\n-|-\n| one | tw", Pause()]))
    reader.send("hi")
    expect(reader.answers.locator("td")).to_have_text(["one"])
    reader.button("Stop").click()
    expect(reader.answers.locator("td")).to_have_text(["one", "tw"])
