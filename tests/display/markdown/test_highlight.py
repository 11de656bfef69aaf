import subprocess
import sys
from itertools import chain, count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkset.display.markdown import highlight


def kinds(code, language):
    return {token.kind for line in highlight(code, language) for token in line}


@settings(derandomize=True, deadline=None)
@given(
    st.text("ab1 \t\r\n\"'#/*<>$\\é\ufeff"),
    st.sampled_from(["python", "c", "html", "console", "md", "yaml", "nothing", ""]),
)
def test_tokens_spell_the_code_exactly(code, language):
    lines = ["".join(token.text for token in line) for line in highlight(code, language)]
    assert lines == code.split("\n")


def test_a_token_that_spans_lines_is_divided():
    assert highlight('x = """a\nb"""  # c', "Python") == [
        [("x = ", "plain"), ('"""a', "string")],
        [('b"""', "string"), ("  ", "plain"), ("# c", "comment")],
    ]


@pytest.mark.parametrize("language", ["py", "js", "ts", "sh", "yml", "c++", "c#", "jsonc", "php"])
def test_the_names_that_models_use_are_known(language):
    assert "string" in kinds('"text"', language)


@pytest.mark.parametrize(
    ("code", "language"),
    [("return 1\n" * 3000, "python"), ("1 + " * 200, "python"), ("+[.]", "brainfuck")],
    ids=["long", "wide", "rare"],
)
def test_code_past_the_limits_is_plain(code, language):
    assert kinds(code, language) == {"plain"}


def test_a_lexer_that_takes_too_long_is_abandoned(monkeypatch):
    module = sys.modules[highlight.__module__]
    monkeypatch.setattr(module, "thread_time", count(step=0.02).__next__)
    assert "keyword" in kinds("return 1\n", "python")
    assert kinds("return 1\n" * 100, "python") == {"plain"}


def test_one_long_pause_does_not_leave_code_plain(monkeypatch):
    clock = chain([0, 0], count(5, step=0.001))
    monkeypatch.setattr(sys.modules[highlight.__module__], "thread_time", clock.__next__)
    assert "keyword" in kinds("return 1\n" * 20, "python")


def test_prose_loads_neither_the_highlighter_nor_the_formula_converter():
    script = (
        "import sys, inkset; stream = inkset.MarkdownStream(); stream.feed('a *b*'); stream.html();"
        "assert not {'pygments', 'math_core'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
