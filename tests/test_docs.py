"""The docs' examples run, and their links lead somewhere."""

import re
import subprocess
import sys
from dataclasses import fields

import pytest

from inkset import Limits
from inkset.conversation.events import EVENT_TYPES
from inkset.server.replies import STATUSES
from inkset.server.routes import OPERATIONS
from tests.support.needs import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("bench/*.md")]
PAGES = sorted([*PAGES, *ROOT.glob("examples/*/*.md")])
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def examples_in(page):
    return [code for language, code in FENCE.findall(page.read_text()) if language == "python"]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@each([page for page in PAGES if examples_in(page)])
def test_a_pages_examples_run_in_order(page, tmp_path):
    script = tmp_path / "examples.py"
    script.write_text("\n".join(examples_in(page)))
    commands = [[script]]
    if re.search(r"^(async )?def test_", script.read_text(), re.M):
        commands.append(["-m", "pytest", "-q", "--asyncio-mode=auto", script])
    for command in commands:
        done = subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()


@each(PAGES)
def test_each_link_leads_to_a_file_and_a_heading(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_protocol_names_every_route_event_and_error():
    text = (ROOT / "docs" / "protocol.md").read_text()
    paths = (re.sub(r"\{(\w)\w+", r"{\1", operation.path) for operation in OPERATIONS)
    tails = [path.removeprefix("/api/conversations/{c}") or "{c}" for path in paths]
    names = [kind.__struct_config__.tag for kind in EVENT_TYPES] + list(STATUSES)
    assert [tail for tail in tails if f"{tail}`" not in text] == []
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_table_of_limits_names_every_setting():
    text = (ROOT / "docs" / "limits.md").read_text()
    assert [field.name for field in fields(Limits) if f"`{field.name}`" not in text] == []
