from itertools import cycle, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bench import shapes
from inkset.display import markdown as md
from tests.display.markdown import outline
from tests.display.markdown.mirror import characters, streamed
from tests.display.markdown.reading import Page

PIECES = [
    *["\n", "\n", "\n", "\n\n", "\r", "\r\n", " ", " ", "  ", "    ", "\t", "a", "two words "],
    *["> ", ">", "- ", "-", "* ", "1. ", "2) ", "1", "#", "## ", "```", "~~~", "---", "==="],
    *["`", "``", "*", "**", "_", "~~", "\\", "&amp;", "&", "<", "<br>", "!", "中。", "\0"],
    *["[", "]", "![", "[r]", "[r]: http://h/r", "](http://h/a)", '"t"', "(", ")", "[x] "],
    *["|", "\\|", "| a | b |\n", "|-|:-:|\n", "a|b\n", "-|-\n", "http://a.b/c", "a@b.cc"],
    *["$", "$$", "$x$", "\\(", "\\)", "\\[", "\\]", "word " * 60, "x" * 700, " " * 1100],
]
NESTINGS = [None, "quote", "item"]


def split(text, sizes):
    start = 0
    for size in cycle(sizes):
        if start >= len(text):
            return
        yield text[start : start + size]
        start += size


def answer(shape, size, within=None, seed=0):
    text = shapes.answer(shape, size, seed)
    return shapes.nested(text, within) if within else text


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES), min_size=5, max_size=40).map("".join),
    st.lists(st.integers(1, 40), min_size=1, max_size=5),
)
def test_any_text_at_any_split_streams_to_its_whole_parse(text, sizes):
    stream = streamed(split(text, [size * (1 + len(text) // 400) for size in sizes]))
    assert stream.document == md.parse(text)
    assert stream.html() == md.block_html(md.parse(text))


@pytest.mark.parametrize("within", NESTINGS)
@pytest.mark.parametrize("shape", shapes.SHAPES)
def test_long_answers_stream_to_their_whole_parse(shape, within):
    text = answer(shape, 5000, within)
    assert streamed(split(text, [1, 37, 90])).document == md.parse(text)


@pytest.mark.parametrize("seed", range(5))
def test_settling_a_long_paragraph_in_pieces_does_not_change_how_it_reads(seed):
    text = shapes.answer("paragraph", 20_000, seed).replace(". T", ".\nT")
    assert outline.of_tree(md.parse(text)) == outline.of_html(MarkdownIt().render(text))


@pytest.mark.parametrize("within", NESTINGS)
@pytest.mark.parametrize("shape", ["mixed", "list", "table", "paragraph"])
def test_well_formed_text_only_ever_grows(shape, within):
    """No mark shows, and nothing that was shown goes away: each step is a start of the next."""
    text = answer(shape, 1500, within, seed=1)
    stream, seen = md.MarkdownStream(), []
    for character in text:
        if stream.feed(character):
            seen.append("".join(Page(stream.html()).text.split()))
    stream.finish()
    seen.append("".join(Page(stream.html()).text.split()))
    for before, after in pairwise(seen):
        assert after.startswith(before)
    assert "**" not in seen[-1]


@pytest.mark.parametrize(
    ("text", "never"),
    [
        ("Intro\n- one\n  - two\n", {"h1", "h2"}),
        ("Intro\n**bold**\n\n***both*** and\n\n__under__", {"hr", "ul"}),
        ("#hashtag\n\n1.5 litres\n\n-5 degrees", {"h1", "ol", "ul"}),
    ],
)
def test_a_line_is_not_drawn_before_its_kind_is_known(text, never):
    stream = md.MarkdownStream()
    for character in text:
        stream.feed(character)
        assert not Page(stream.html()).tags & never


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("Name | Age\n--- | ---\nAnn | 3\n", "|-"),
        ("So $2x + 3$ and $ y^2 $ and $$z$$ hold.", "$^"),
        ("\\[\na\n=\n- b\n\\]\nDone", "\\[]"),
        ("````md\ntext\n````\n~~~\nmore\n~~~\n", "`~"),
        ("## Title ##\n", "#"),
        (
            'A [**b**](https://h/a_(b) "t") &amp; <https://h/c> [![d](https://h/e)](https://h)',
            '[]*("<!;',
        ),
    ],
)
def test_half_a_construct_never_shows_its_marks(text, marks):
    stream = md.MarkdownStream()
    for character in text:
        stream.feed(character)
        assert not set(Page(stream.html()).text) & set(marks)


@pytest.mark.parametrize(
    "text",
    ["a **b", "a `b", "a [b](http", "a ![b", "| a | b |", "$$ x", "a \\", "a &am", "1", "<b"],
)
def test_the_end_shows_what_was_held_back_as_it_was_written(text):
    assert Page(streamed(text).html()).text.strip() == text


@pytest.mark.parametrize("start", ["It is $5 ", "a $x ", "a $$ ", "a ![", "a <", "a [b](", "a \\("])
def test_a_stray_opener_holds_back_little(start):
    stream = md.MarkdownStream()
    stream.feed(start + "word " * 50 + "last")
    assert "last" in Page(stream.html()).text


def cells_seen(row):
    """Each state of a table's last row, while it arrives."""
    stream, seen = md.MarkdownStream(), []
    stream.feed("| Item | Count |\n|-|-:|\n")
    for character in row:
        if stream.feed(character):
            cells = stream.document.children[0].children[-1].children
            seen.append(["".join(run.text for run in cell.runs) for cell in cells])
    return seen


def test_a_short_cell_appears_whole():
    assert cells_seen("|  a \\| b | 2776 |") == [["a | b"], ["a | b", "2776"]]


def test_a_long_cell_is_held_back_only_at_its_start():
    assert cells_seen("| " + "x" * 42) == [["x" * 41], ["x" * 42]]


def test_the_end_shows_a_cell_that_was_cut_short():
    assert Page(streamed("a|b\n-|-\n| one | tw").html()).text.split()[-2:] == ["one", "tw"]


def test_a_star_between_digits_is_never_hidden():
    stream = md.MarkdownStream()
    stream.feed("2*3 is six")
    assert Page(stream.html()).text.strip() == "2*3 is six"


@pytest.mark.parametrize("start", ["", "a stray [ ", "**never closed ", "`"])
@pytest.mark.parametrize("filler", ["word ", "文字。", "x"])
def test_a_long_paragraph_settles_as_it_grows(start, filler):
    stream = md.MarkdownStream()
    for delta in shapes.deltas(start + filler * (6000 // len(filler)), 50):
        stream.feed(delta)
    assert len(characters(stream.document.children[0].tail)) <= (2048 if filler == "x" else 400)


@pytest.mark.parametrize("stray", ["", "_stray "])
def test_a_span_of_1000_characters_is_never_cut(stray):
    bold = md.Text("word " * 199 + "!", md.Style.BOLD)
    for words in range(0, 800, 17):
        text = f"{stray}{'ab ' * words}**{bold.text}**{' z' * 900}"
        assert bold in md.parse(text).children[0].runs


def test_growth_is_an_append_and_an_open_mark_already_styles():
    stream = md.MarkdownStream()
    stream.feed("One **tw")
    [paragraph] = stream.document.children
    assert paragraph.runs == [md.Text("One "), md.Text("tw", md.Style.BOLD)]
    assert stream.feed("o** three") == [md.Extended(paragraph, "o", (md.Text(" three"),))]


def test_a_late_definition_revises_only_the_leaves_that_use_it():
    stream = md.MarkdownStream()
    stream.feed("See [it].\n\nNot [this].\n\n[it]: https://example.com\n")
    revised = [change.block for change in stream.finish() if isinstance(change, md.Revised)]
    assert revised == stream.document.children[:1]
    assert md.Text("it", link=md.Link("https://example.com")) in revised[0].runs


def test_a_finished_stream_takes_no_more_text():
    stream = streamed(["text"])
    assert stream.finish() == []
    with pytest.raises(ValueError, match="finished"):
        stream.feed("more")
