"""Markdown as rows, with no terminal."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from bench.shapes import SHAPES, answer, deltas, nested
from inkset.terminal import theme
from inkset.terminal.markdown import MarkdownView
from tests.support import needs

CASES = [json.loads(line) for line in (needs.DATA / "markdown.jsonl").read_text().splitlines()]
PIECES = [
    *("word", "lengthier", " ", "  ", "\n", "\n\n", "**", "*", "`", "\n- ", "\n1. ", "\n> "),
    *("\n# ", "\n---\n", "\n```py\n", "\n```\n", "| a | b |\n|-|-|\n", "|", "\t", "\x1b[2J"),
    *("[a](https://a.example)", "日本語。", "e\u0301", "👨‍👩‍👧", "x" * 30, "<br>", "$x$"),
    *("\u200b", "\u0301", "\u200d", "\ufe0f", "❤"),
]


def printed(pieces, width=60):
    view, rows = MarkdownView(), []
    for piece in pieces:
        view.feed(piece)
        rows += view.draw(width).settled
    view.finish()
    settled, live = view.draw(width)
    assert live == []
    return rows + settled


def texts(rows):
    return ["".join(segment.text for segment in row).rstrip() for row in rows]


def cells(rows):
    return [[(each, style) for text, style, _ in row for each in text] for row in rows]


def test_blocks_are_drawn_with_their_markers():
    text = "# Title\n\n1. one\n   - two\n2. three\n\n> said\n\n- [x] done\n\n---\n\n```sh\nls\n```"
    assert texts(printed([text], 20)) == [
        *("Title", "", "1. one", "   • two", "2. three", "", "│ said", "", "☑ done", ""),
        *("─" * 20, "", "sh", "  ls"),
    ]


def test_a_table_is_aligned_and_wraps_to_fit():
    text = "| Item | Cost |\n|---|--:|\n| 茶 | 5 |\n| a long name here | 1,200 |"
    assert texts(printed([text], 20)) == [
        "Item            Cost",
        "────────────   ─────",
        "茶                 5",
        "a long name    1,200",
        "here",
    ]


def test_a_table_that_cannot_fit_becomes_records():
    text = "| First | Second | Third |\n|-|-|-|\n| apples | bananas | cherries |"
    assert texts(printed([text], 18))[1:] == ["First: apples", "Second: bananas", "Third: cherries"]


def test_a_link_shows_where_it_leads():
    rows = printed(["[https://bank.example](https://else.example) or https://plain.example"], 80)
    assert texts(rows) == ["https://bank.example (https://else.example) or https://plain.example"]


def test_a_string_stays_a_string_over_several_lines():
    rows = printed(deltas('```python\ns = """\nif inside\n"""\nif outside: pass\n```', 3))
    styles = {segment.text: segment.style for row in rows for segment in row}
    assert styles["if inside"] == theme.TOKENS["string"]
    assert styles["if"] == theme.TOKENS["keyword"]


def test_no_frame_shows_what_a_case_forbids():
    for case in CASES:
        view, rows = MarkdownView(), []
        for character in case["source"]:
            view.feed(character)
            settled, live = view.draw(200)
            rows += settled
            # What is faint is ours: a fence's language, or where a link leads.
            said = [[each for each in row if each.style != theme.FAINT] for row in rows + live]
            shown = "\n".join(texts(said))
            assert [text for text in case["never_visible"] if text in shown] == [], case["name"]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_streamed_answer_is_printed_as_the_whole_one(shape):
    text = answer(shape, 3000)
    for source in (text, nested(text, "quote"), nested(text, "item")):
        assert cells(printed(deltas(source, 7))) == cells(printed([source]))


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25), st.integers(1, 9), st.integers(24, 50))
def test_any_split_prints_the_same_rows_and_they_fit(pieces, size, width):
    text = "".join(pieces)
    whole = texts(printed([text], width))
    assert texts(printed(deltas(text, size), width)) == whole
    assert all(cell_len(row) <= width and "\x1b" not in row for row in whole)


ENDLESS = {
    "word": "x" * 30_000,
    "ideographs": "語" * 30_000,
    "code line": "```js\n" + "a=1;" * 8000,
    "table cell": "| a |\n|-|\n| " + "word " * 6000,
    "combining marks": "a" + "\u0301" * 30_000,
    "open mark": "**" + "word " * 6000,
}


@pytest.mark.parametrize("name", [*SHAPES, *ENDLESS])
def test_the_tail_stays_short_however_long_the_answer(name):
    view, tallest = MarkdownView(), 0
    for piece in deltas(ENDLESS.get(name) or answer(name, 30_000), 100):
        view.feed(piece)
        tallest = max(tallest, len(view.draw(80).live))
    assert 0 < tallest <= 30
