import json
import re

import pytest
from markdown_it import MarkdownIt

from inkset.display.markdown import parse
from tests.display.markdown import outline
from tests.display.markdown.mirror import streamed
from tests.support import needs

OTHER_SCHEMES = {596, 598, 599, 601}
BARE_ADDRESSES = {602, 608, 611, 612}
WITH_HTML = MarkdownIt("commonmark")
WITHOUT_HTML = MarkdownIt("commonmark", {"html": False})


@pytest.fixture(scope="module")
def examples():
    lines = needs.shared("commonmark/examples.jsonl").read_text(encoding="utf-8").split("\n")
    examples = [json.loads(line) for line in lines if line]
    assert len(examples) == 652
    return examples


def agrees(source, html):
    return outline.of_tree(parse(source)) == outline.of_html(html)


def test_every_example_agrees_with_the_specification_outside_the_dialect(examples):
    differing = set()
    for example in examples:
        source, without_html = example["markdown"], WITHOUT_HTML.render(example["markdown"])
        has_raw_html = without_html != WITH_HTML.render(source)
        if not agrees(source, without_html if has_raw_html else example["html"]):
            differing.add(example["example"])
    assert differing == OTHER_SCHEMES | BARE_ADDRESSES


def test_addresses_and_titles_agree_once_they_are_absolute(examples):
    """Most examples link to `/url`, which the dialect doesn't draw as a link."""
    checked = 0
    for example in examples:
        source = re.sub(r"(?<=[ (<\n:])/(?=ur[li]|f&|bar\\)", "https://h/", example["markdown"])
        html = WITHOUT_HTML.render(source)
        if source != example["markdown"] and "https://h/" not in re.sub(r"<.*?>", "", html):
            assert agrees(source, html), example["example"]
            checked += 1
    assert checked > 80


def test_every_example_streams_to_its_whole_parse(examples):
    for example in examples:
        source = example["markdown"]
        whole = parse(source)
        assert streamed(source).document == whole, example["example"]
        for split in range(1, len(source)):
            assert streamed([source[:split], source[split:]]).document == whole, example["example"]
