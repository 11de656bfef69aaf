"""Cost is counted in function calls, which a loaded machine doesn't change."""

import cProfile

import pytest

from bench import shapes
from inkset.display import markdown as md
from inkset.display.markdown import context
from tests.display.markdown.mirror import characters
from tests.display.markdown.reading import Page

HOSTILE = [
    *["[", "![", "[a](", "[a]", "*", "*a ", "_a*", "`a``", "$", "\\(", "<a", "a@", "x"],
    *[">", "> ", "- ", "1. ", "\n", "- a\n", "> " * 40 + "a\n", "|a|\n|-|\n", "[a]: http://b\n"],
]


def calls(action):
    with cProfile.Profile() as profile:
        action()
    return sum(entry.callcount for entry in profile.getstats())


def cost_of_updates(text, end):
    """Calls made and characters carried by the updates of the 1,000 characters before `end`."""
    stream, changes = md.MarkdownStream(), []
    stream.feed(text[: end - 1000])
    deltas = shapes.deltas(text[end - 1000 : end])
    work = calls(lambda: [changes.extend(stream.feed(delta)) for delta in deltas])
    edits = [change for change in changes if isinstance(change, md.Extended | md.Retracted)]
    return work, len(changes) + sum(len(edit.text) + len(characters(edit.runs)) for edit in edits)


@pytest.mark.parametrize("within", [None, "quote", "item"])
@pytest.mark.parametrize("shape", shapes.SHAPES)
def test_an_update_costs_the_same_at_100_kb_as_at_1_kb(shape, within):
    text = shapes.answer(shape, 101_000)
    text = shapes.nested(text, within) if within else text
    for early, late in zip(
        cost_of_updates(text, 1000), cost_of_updates(text, 100_000), strict=True
    ):
        assert late <= 1.5 * early


@pytest.mark.parametrize("unit", HOSTILE, ids=lambda unit: repr(unit[:8]))
def test_hostile_text_is_linear_whole_and_streamed(unit):
    def cost(size):
        text, stream = unit * (size // len(unit)), md.MarkdownStream()
        deltas = shapes.deltas(text, 100)
        return calls(lambda: (md.parse(text), [stream.feed(delta) for delta in deltas]))

    # Four times the text: 16 times the calls if it were quadratic.
    assert cost(16_000) < 7 * cost(4000)


def test_a_tail_crowded_with_marks_is_not_read_again_for_every_character():
    stream = md.MarkdownStream()
    assert calls(lambda: [stream.feed(character) for character in "[" * 5000]) < 300 * 5000


@pytest.mark.parametrize("unit", ["*a* ", "$x$ ", "- a\n", "|a|\n|-|\n"])
def test_past_the_budget_text_is_plain_and_the_same_at_any_split(unit, monkeypatch):
    monkeypatch.setattr(context, "MOST_WORK", 500)
    text = unit * 1000 + "\n\n# **end**"
    stream = md.MarkdownStream()
    for delta in shapes.deltas(text, 7):
        stream.feed(delta)
    stream.finish()
    assert stream.document == md.parse(text)
    assert Page(stream.html()).text.endswith("# **end**\n")


def test_formulas_past_a_few_thousand_are_text():
    [paragraph] = md.parse("$x$ " * 70_000).children
    assert 4000 < sum(isinstance(run, md.Math) for run in paragraph.runs) < 5000
    assert paragraph.runs[-1].text.endswith("$x$ $x$")


def test_a_megabyte_line_loses_nothing():
    text = "[*a " * 250_000 + "end"
    [paragraph] = md.parse(text).children
    assert "".join(run.text for run in paragraph.runs) == text


@pytest.mark.parametrize("mark", [">", "- "])
def test_nesting_past_the_limit_is_text(mark):
    page = Page(md.block_html(md.parse(mark * 500 + "end")))
    assert len(page.elements) < 40
    assert page.text.strip().endswith(mark * 400 + "end")


@pytest.mark.parametrize("shape", shapes.SHAPES)
def test_a_very_long_real_answer_is_within_the_budget(shape):
    document = md.parse(shapes.answer(shape, 400_000) + "\n\n# End")
    assert isinstance(document.children[-1], md.Heading)
