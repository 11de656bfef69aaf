import re
import threading

import pytest

from inkset.display import markdown as md
from tests.display.markdown.reading import Page, drawn

MARKUP = "\"'><script>x</script>"


@pytest.mark.parametrize(
    "form",
    [
        "{}",
        "`{}`",
        "```{0}\n{0}\n```",
        "```html\n{}\n```",
        "[a](https://h/{0} ({0}))",
        "![{0}](https://h/{0})",
        "$$\\text{{{}}}$$",
        "$$\\unknown {}$$",
        "|{}|\n|-|",
    ],
)
def test_markup_stays_text_everywhere(form):
    page = Page(drawn(form.format(MARKUP)))
    assert "script" not in page.tags
    names = {name for _, attrs in page.elements for name in attrs}
    assert names <= {"class", "dir", "href", "title", "type", "aria-label", "data-src", "display"}


def test_code_is_plain_while_open_and_highlighted_once_closed():
    stream = md.MarkdownStream()
    stream.feed("```python\nreturn 1\n``")
    assert "<pre><code>return 1\n</code></pre>" in stream.html()
    stream.feed("`\n")
    assert '<span class="keyword">return</span>' in stream.html()
    tags = [tag for tag, _ in Page(stream.html()).elements]
    assert tags[:5] == ["figure", "figcaption", "button", "pre", "code"]


def test_an_image_is_a_button_with_its_description_and_host():
    page = Page(drawn("![A chart](https://img.h.io/c.png)"))
    assert page.text.split() == ["A", "chart", "img.h.io"]
    assert "img" not in page.tags
    assert dict(page.elements)["button"]["data-src"] == "https://img.h.io/c.png"


def test_only_outer_blocks_choose_a_direction():
    page = Page(md.block_html(md.parse("שלום\n\n- مرحبا")))
    assert [(tag, attrs.get("dir")) for tag, attrs in page.elements] == [
        ("p", "auto"),
        ("ul", "auto"),
        ("li", None),
        ("p", None),
    ]


def test_mathml_keeps_its_alignment_and_has_no_styles_ids_or_links():
    tex = r"\begin{align}\color{red}a&=b\label{x}\\c&=\eqref{x}\end{align}"
    page = Page(md.run_html(md.Math(tex, display=True)))
    assert ("mtd", {"columnalign": "right"}) in page.elements
    assert not {name for _, attrs in page.elements for name in attrs} & {"style", "id", "href"}


@pytest.mark.parametrize(
    ("tex", "text"),
    [(r"x \tag{1}", "x(1)"), (r"\begin{split}a&=b\end{split}", "a=b"), (r"\mbox{if}", "if")],
)
def test_a_numbered_split_or_boxed_formula_is_converted(tex, text):
    drawn = md.run_html(md.Math(tex, display=True))
    assert re.sub("<.*?>", "", drawn) == text


@pytest.mark.parametrize("opener", ["(", "[", r"\{", r"\langle ", "(^)"])
def test_a_formula_with_many_unclosed_brackets_is_converted(opener):
    assert md.run_html(md.Math(opener * 60 + "x")).startswith("<math")


@pytest.mark.parametrize(
    "tex",
    [
        r"\nonsense",
        "\ud800",
        r"\def\a#1{\a{#1#1}}\a x",
        "{" * 1000 + "x" + "}" * 1000,
        "{\\}" * 600,
        "\\not" * 500 + "=",
        "x^{" * 100 + "}" * 100,
    ],
    ids=range(7),
)
def test_a_formula_that_cannot_be_converted_shows_its_source_even_on_a_small_stack(tex):
    results = []
    usual = threading.stack_size(512 * 1024)
    try:
        thread = threading.Thread(target=lambda: results.append(md.run_html(md.Math(tex))))
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    assert results == [f'<code class="tex">{tex}</code>']
