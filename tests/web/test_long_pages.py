"""Many turns or parts read as a few do, and a frame has no reason to visit them all."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect

from inkset import Citation, FollowUps, new_id
from tests.support.agents import Script, forgetful
from tests.support.chats import fetch

# For each `:has()` in the style sheets, whether what it is asked of contains this element.
ASKED_OF_AN_ANCESTOR = r"""(element) => {
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]);
  const css = rules.map((rule) => rule.cssText).join("\n");
  const subjects = [...css.matchAll(/([^\s,>+~(]*?)(?::not\()?:has\(/g)];
  return subjects.map(([, subject]) => [subject, Boolean(element.closest(subject || "*"))]);
}"""
ARRANGE = """async (branches) => {
  const { patches } = await import("./page/patches.js");
  const turns = document.getElementById("turns");
  const changes = new MutationObserver(() => {});
  changes.observe(turns, { childList: true, subtree: true });
  return branches.map((branch) => {
    const held = [...turns.querySelectorAll("article")].filter(({ id }) => branch.includes(id));
    patches.fill("turns", branch.map((id) => `<article id="${id}" data-slot></article>`).join(""));
    const removed = changes.takeRecords().flatMap((change) => [...change.removedNodes]);
    const moved = held.some((turn) => removed.some((node) => node.contains(turn)));
    return [moved, [...turns.children].map((group) => [...group.children].map(({ id }) => id))];
  });
}"""
CLIP_NOTHING = """() => {
  for (const each of turns.querySelectorAll("div")) each.style.overflowClipMargin = "99em";
}"""


@pytest.fixture
def long_chat(visit, serve):
    """`long_chat(agent, length)`: a tab on a conversation whose prompts count up from 0."""

    def long_chat(agent, length):
        url, id = serve(agent), new_id()
        for number in range(length):
            fetch(url, "POST", "/discussion", {"sessionId": id, "message": str(number)})
        reader = visit(f"{url}/c/{id}")
        expect(reader.turns).to_have_count(length)
        return reader

    return long_chat


def assert_evenly_spaced(elements):
    boxes = [each.bounding_box() for each in elements.all()]
    assert len({box["x"] for box in boxes}) == 1
    steps = [below["y"] - above["y"] for above, below in pairwise(boxes)]
    assert max(steps) - min(steps) < 1


def test_no_style_rule_searches_the_turns(chat):
    subjects = chat(Script()).ask("hi").locator("p").evaluate(ASKED_OF_AN_ANCESTOR)
    assert subjects
    assert [subject for subject, is_ancestor in subjects if is_ancestor] == []


def test_turns_stand_in_small_groups_and_none_ever_moves(chat):
    reader = chat(Script())
    expect(reader.page.locator(".welcome")).to_be_visible()
    numbers = [
        range(40, 60),
        *(range(40, end) for end in range(61, 90)),  # new turns
        range(20, 89),  # older ones
        [*range(20, 45), 90, 92],  # another branch
        [*range(5, 45), 90, 91, 92],
        [],
    ]
    branches = [[f"t{number}" for number in each] for each in numbers]
    for branch, (moved, groups) in zip(
        branches, reader.page.evaluate(ARRANGE, branches), strict=True
    ):
        assert not moved
        assert [id for group in groups for id in group] == branch
        assert all(0 < len(group) <= 12 for group in groups)
        assert len(groups) <= len(branch) // 12 + 3


def test_the_end_of_a_group_looks_like_no_other_end(long_chat):
    async def agent(request):
        yield "Fine."
        yield FollowUps([f"After {request.text}"])

    reader = long_chat(agent, 14)
    expect(reader.page.locator(".follow-ups button:visible")).to_have_text(["After 13"])
    assert_evenly_spaced(reader.turns.locator(".prose p"))
    reader.page.set_viewport_size({"width": 360, "height": 700})
    assert reader.page.evaluate("scroller.scrollWidth <= innerWidth")


def test_many_parts_keep_their_order_and_spacing_across_a_reconnection(chat):
    names = [f"Source {number}" for number in range(30)]
    reader = chat(Script(hi=[Citation(name) for name in names]))
    reader.ask("hi")
    sources = reader.turns.locator("cite")
    first = sources.first.element_handle()
    reader.page.evaluate("dispatchEvent(new Event('offline'))")
    reader.ask("again")
    expect(sources).to_have_text(names)
    assert first.evaluate("node => node.isConnected")
    assert_evenly_spaced(sources)


@pytest.mark.parametrize("length", [12, 13])
def test_a_line_marks_where_the_context_starts(long_chat, length):
    reader = long_chat(forgetful, length)
    lines = "turns => turns.map((turn) => getComputedStyle(turn, '::before').content !== 'none')"
    expect(reader.page.locator(".left-out")).to_have_count(length - 1)
    assert reader.turns.evaluate_all(lines) == [False] * (length - 1) + [True]


def test_a_wide_list_number_is_not_clipped_in_either_direction(long_chat):
    lists = "1000. one\n\nAnd\n\n1000. שלום\n\n"
    reader = long_chat(Script(**{"0": [lists, "line\n\n" * 8, lists]}), 13)

    def pictures():
        for item in reader.answers.first.locator("li").all():
            item.scroll_into_view_if_needed()
            box = item.bounding_box()
            around = {**box, "x": box["x"] - 80, "width": box["width"] + 160}
            yield reader.page.screenshot(clip=around)

    drawn = list(pictures())
    reader.page.evaluate(CLIP_NOTHING)
    assert len(drawn) == 4
    assert drawn == list(pictures())
