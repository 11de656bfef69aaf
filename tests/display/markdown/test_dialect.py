import pytest
from markdown_it import MarkdownIt

from inkset.display import markdown as md
from tests.display.markdown.reading import Page, drawn


def runs(text):
    [paragraph] = md.parse(text).children
    return paragraph.runs


@pytest.mark.parametrize(
    ("text", "tex", "display"),
    [
        ("so $a_1 * b_2$.", "a_1 * b_2", False),
        ("the $n$-th", "n", False),
        ("$2x + 1$", "2x + 1", False),
        ("$5$", "5", False),
        ("$Cl^-$", "Cl^-", False),
        ("so $ x^2 $ is", "x^2", False),
        ("设$x$为", "x", False),
        (r"\(f(x)\)", "f(x)", False),
        (r"so \[x = 1\]", "x = 1", True),
        ("so $$x$$ is", "x", True),
        ("Sum:\n$$\na\n=\n- b\n$$", "a\n=\n- b", True),
        ("\\[\na \\\\[2pt]\n+ b\n\\]", "a \\\\[2pt]\n+ b", True),
    ],
)
def test_formulas_are_math(text, tex, display):
    assert [run for run in runs(text) if isinstance(run, md.Math)] == [md.Math(tex, display)]


@pytest.mark.parametrize(
    "text",
    [
        "$5 and $10",
        "$5-$10, or $5/$10",
        "US$5 or 5$",
        "$5 or 5$",
        "$ 5 to $ 10",
        "价格$5，折后$",
        "$A$B, ${A}${B} and $(pwd)/$(date)",
        'use "$@" or "$*"',
        "$x and `y$`",
        r"\$x\$",
        r"as in \[1\]",
        "from $ to $$$",
    ],
)
def test_prices_variables_and_escapes_are_not_math(text):
    assert not any(isinstance(run, md.Math) for run in runs(text))


def test_an_unclosed_display_formula_ends_at_a_blank_line():
    assert drawn("$$\nx\n\n# Next") == "<p>$$\nx</p><h1>Next</h1>"


@pytest.mark.parametrize(
    ("text", "label", "url"),
    [
        ("(see https://h.io/a_(b)).", "https://h.io/a_(b)", "https://h.io/a_(b)"),
        ("**https://h.io/a_b_c**", "https://h.io/a_b_c", "https://h.io/a_b_c"),
        ("见https://h.io/a。好", "https://h.io/a", "https://h.io/a"),
        ("at www.h.io, or", "www.h.io", "http://www.h.io"),
        ("ask a_b@h.io.", "a_b@h.io", "mailto:a_b@h.io"),
        ("[https://shown.io](https://h.io)", "https://shown.io", "https://h.io"),
        ("[a](http://[::1]:80/[b])", "a", "http://[::1]:80/%5Bb%5D"),
    ],
)
def test_addresses_are_links(text, label, url):
    assert [(run.text, run.link.url) for run in runs(text) if run.link] == [(label, url)]


@pytest.mark.parametrize("text", ["main.py and README.md", "git@h.io:a/b.git", "[^1]: Source"])
def test_file_names_remotes_and_footnotes_are_text(text):
    assert runs(text) == [md.Text(text)]


@pytest.mark.parametrize(
    "address",
    ["javascript:x", "JaVa&#115;cript:x", "< javascript:x>", "data:,x", "file:///a", "//h", "/a"],
)
@pytest.mark.parametrize("form", ["[a]({})", "![a]({})", "[a]\n\n[a]: {}"])
def test_other_addresses_leave_only_their_label(form, address):
    assert runs(form.format(address)) == [md.Text("a")]


def test_an_image_names_the_host_that_would_really_be_contacted():
    [image] = runs(r"![*a* b](https://trusted.io\\@other.io/c)")
    assert image == md.Image("https://trusted.io%5C@other.io/c", "a b", "other.io")


def test_a_character_reference_cannot_make_a_control_character():
    assert runs("&#27;&#x9b;&#xd800;") == [md.Text("\ufffd" * 3)]


@pytest.mark.parametrize(
    "text",
    [
        "Above\n| a | b |\n|---|---|\n| 1 |\n| 1 | 2 | 3 |\n|| `x\\|y` |\nbare\n> quote\n",
        "a | b\n-|-\n1 | 2\n\nafter\n",
        "| a | b |\n|---|\n| 1 |\n",
        "> | a |\n> |---|\n> | 1 |\nafter\n",
    ],
)
def test_tables_agree_with_a_reference(text):
    ours, reference = Page(drawn(text)), Page(MarkdownIt().enable("table").render(text))
    assert ours.text.split() == reference.text.split()
    assert [tag for tag, _ in ours.elements if tag != "tbody"] == [
        tag for tag, _ in reference.elements if tag not in ("thead", "tbody")
    ]


def test_items_know_their_number_and_their_box():
    [tasks] = md.parse("7. [x] a\n7. [ ] b\n7. [c] d").children
    assert [(item.number, item.checked) for item in tasks.children] == [
        (7, True),
        (8, False),
        (9, None),
    ]


def test_dashes_under_a_long_paragraph_are_a_rule():
    assert [type(block) for block in md.parse("word " * 100 + "\n---").children] == [
        md.Paragraph,
        md.Rule,
    ]


def test_a_long_list_of_definitions_is_all_read():
    definitions = "".join(f'[{n}]: https://h.io/{n}\n  "Title {n}"\n' for n in range(200))
    assert runs(definitions + "\n[199]") == [
        md.Text("199", link=md.Link("https://h.io/199", "Title 199"))
    ]
