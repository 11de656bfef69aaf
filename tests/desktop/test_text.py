"""The Markdown painter alone, in this process."""

import json
import sys
from random import Random

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bench.shapes import SHAPES, answer, deltas, nested
from inkset import PartCompleted, Reducer
from inkset.desktop import theme
from inkset.desktop.text.growing import MarkdownView
from tests.desktop.pointing import point_at
from tests.support.needs import DATA

CASES = [json.loads(line) for line in (DATA / "markdown.jsonl").read_text("utf-8").splitlines()]
ODD = "\ufeff\ufffe\uffff\0\x1b\t\r\u00ad\u200b\u2028\u2029\ufffc😀e\u0301אב"
TEXTS = [
    *(case["source"] for case in CASES),
    *(answer(shape, 1500) for shape in SHAPES),
    *(nested(answer("mixed", 700), within) for within in ("quote", "item")),
    "- a\n- b\n\n- c\n  ===\n-\n- ```\n  x\n  ```\n- a | b\n  -|-\n  1|2\n\n[late]\n\n[late]: http://a.b",
    "Title\n---\n\n" + "😀 word" * 120 + "\n\n" + "x" * 900 + "\n\n" + "مرحبا بالعالم " * 60,
    "".join(f"{character}a{character}\n\n```\n{character}\n```\n\n" for character in ODD),
]


@pytest.fixture(scope="module", autouse=True)
def application():
    application = QApplication.instance() or QApplication(["test", "-platform", "offscreen"])
    theme.apply_colors(application, theme.LIGHT)


class Drawing:
    def __init__(self, first, *more, width=500):
        self._reducer = Reducer()
        self.view = MarkdownView(self._reducer.apply(first).part)
        self.view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self.view.setFixedWidth(width)
        self.view.show()
        self.add(*more)

    def add(self, *events):
        for event in events:
            self._reducer.apply(event)
            self.view.catch_up()
        return self

    def end(self):
        return self.add(PartCompleted())

    @property
    def text(self):
        return self.view.sheet.text()

    @property
    def image(self):
        return self.view.grab().toImage()


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_streamed_equals_whole_to_the_pixel(text):
    whole = Drawing(text).end()
    assert whole.view.height() > 0
    for size in (1, 7):
        streamed = Drawing(*deltas(text, size)).end()
        assert streamed.text == whole.text
        assert streamed.image == whole.image


def test_a_resized_text_is_drawn_as_a_new_one_would_be():
    text = answer("mixed", 1500)
    resized = Drawing(text, width=300).end()
    resized.view.setFixedWidth(500)
    assert resized.image == Drawing(text).end().image


def test_no_character_is_lost_or_hangs_the_layout():
    random = Random(0)
    for _ in range(60):
        line = "".join(random.choices(ODD.replace("\r", "").replace("\0", "") + "a ", k=500))
        drawing = Drawing(f"```\n{line}\n```", width=random.choice([20, 300])).end()
        assert drawing.text == line.replace("\u2028", "\n") + "\n"
        sheet = drawing.view.sheet
        last_line = sheet.bands[0].flows[0].y + sheet.bands[0].flows[0].height - 1
        assert sheet.position_at(1e5, last_line).offset >= len(line) - 100


def test_a_fence_is_plain_until_it_closes():
    drawing = Drawing("```python\nif x: return\n")
    plain = drawing.image
    assert drawing.add("```\n").image != plain
    assert drawing.text == "if x: return\n"
    assert drawing.image.size() == plain.size()


def test_a_poem_keeps_its_lines():
    poem = "Rain falls,\n*softly* on my skin,\nand stops."
    assert Drawing(*deltas(poem, 1)).end().text == poem.replace("*", "")


def test_a_selection_is_copied_as_it_reads():
    drawing = Drawing("# Tea\n\n1. **Boil**\n2. Pour\n\n| a | b |\n|-|-|\n| one | two |\n").end()
    view, left = drawing.view, Qt.MouseButton.LeftButton
    QTest.mousePress(view, left, pos=point_at(view, "Tea")[0])
    QTest.mouseMove(view, point_at(view, "one")[1])
    QTest.mouseRelease(view, left, pos=point_at(view, "one")[1])
    assert view.selected_text == "Tea\n\n1. Boil\n2. Pour\n\na\tb\none"
    QTest.mouseDClick(view, left, pos=point_at(view, "ou")[0])
    assert view.selected_text == "Pour"


@pytest.mark.parametrize("shape", SHAPES)
def test_an_update_does_the_same_work_late_in_a_long_answer(shape):
    def calls(size):
        text, count = answer(shape, size + 1500), 0
        drawing = Drawing(*deltas(text[:size], 8000))

        def profile(*_):
            nonlocal count
            count += 1

        sys.setprofile(profile)
        try:
            drawing.add(*deltas(text[size : size + 1500]))
        finally:
            sys.setprofile(None)
        return count

    assert calls(30_000) < 1.5 * calls(2_000)
