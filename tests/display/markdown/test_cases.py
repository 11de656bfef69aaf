import json

import pytest

from inkset import MarkdownStream
from tests.display.markdown.reading import Page
from tests.support import needs

CASES = [json.loads(line) for line in (needs.DATA / "markdown.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_case_holds_at_every_character(case):
    stream = MarkdownStream()
    for character in case["source"]:
        stream.feed(character)
        page = Page(stream.html())
        assert [text for text in case["never_visible"] if text in page.text] == []
        assert not page.tags.intersection(case.get("never_tags", []))
    stream.finish()
    page = Page(stream.html())
    for text in case["final_contains"]:
        assert text in " ".join(page.text.split())
    assert page.tags >= set(case["final_tags"])
    assert not page.tags.intersection(case["final_no_tags"])
    for tag, name, value in case.get("final_attrs", []):
        assert value in [attrs.get(name) for found, attrs in page.elements if found == tag]
