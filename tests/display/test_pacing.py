import asyncio
from itertools import accumulate

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from inkset import Pacing, ReasoningDelta, TextDelta, TurnEnded, Usage, paced
from inkset.display.pacer import Pacer
from inkset.display.scheduler import RenderScheduler
from inkset.display.timing import RenderLoop
from tests.support.waiting import until


def play(*arrivals, pacing=None):
    """Each released event with its time, on a clock that is never late."""
    pacer, released, pending, now = Pacer(pacing or Pacing()), [], list(arrivals), 0.0
    while pending or pacer.due is not None:
        if pending and (pacer.due is None or pending[0][0] <= max(pacer.due, now)):
            now, event = pending.pop(0)
            pacer.push(TextDelta(event) if isinstance(event, str) else event, now)
        else:
            now = max(pacer.due, now)
        released += ((round(now, 3), event) for event in pacer.release(now))
    return released


def test_a_burst_drains_evenly_within_the_window():
    released = play((0, "x" * 90))
    assert released == [(round(tick * 0.016, 3), TextDelta("x" * 10)) for tick in range(9)]


def test_a_slow_model_is_not_delayed():
    arrivals = [(0.0, "a"), (0.02, "b"), (0.5, "👍🏽")]
    assert play(*arrivals) == [(when, TextDelta(text)) for when, text in arrivals]


def test_a_tick_has_at_most_48_characters_until_the_backlog_passes_a_second():
    assert {len(event.text) for _, event in play((0, "x" * 2400))} == {48}
    assert play((0, "x" * 100_000))[-1][0] <= 1


def test_coarser_pacing_keeps_the_speed_in_fewer_steps():
    coarse = Pacing().coarsened(0.048)
    assert play((0, "x" * 90), pacing=coarse) == [
        (when, TextDelta("x" * 30)) for when in (0, 0.048, 0.096)
    ]
    assert {len(event.text) for _, event in play((0, "x" * 2880), pacing=coarse)} == {3 * 48}
    assert Pacing(interval=0.1).coarsened(0.05) == Pacing(interval=0.1)
    assert Pacing(drain=0.02).coarsened(0.05).interval == 0.02


def test_text_that_arrives_on_a_beat_is_released_on_it_with_no_tick_in_between():
    beats = [round(0.05 * number, 3) for number in range(20)]
    released = play(*((when, "x" * 10) for when in beats), pacing=Pacing().coarsened(0.055))
    assert [when for when, _ in released[:20]] == beats


def test_other_events_keep_their_place_behind_the_text():
    released = play((0, ReasoningDelta("ab")), (0, Usage(1, 2)), (0, "c"))
    assert [event for _, event in released] == [
        *map(ReasoningDelta, "ab"),
        Usage(1, 2),
        TextDelta("c"),
    ]


def test_the_end_is_held_for_at_most_one_window_and_an_error_not_at_all():
    when, last = play((0, "x" * 2400), (0.02, TurnEnded("t", "completed")))[-1]
    assert (0.1 < when <= 0.17, last.state) == (True, "completed")
    *_, rest, error = play((0, "x" * 2400), (0.02, TurnEnded("t", "failed")))
    assert (rest, error[0]) == ((0.02, TextDelta("x" * (2400 - 96))), 0.02)


def test_a_grapheme_that_is_plainly_unfinished_waits_for_its_rest_but_not_for_ever():
    assert play((0, "👩\u200d"), (0.05, "🔬")) == [(0.064, TextDelta("👩‍🔬"))]
    assert play((0, "🇳"))[0][0] <= 0.17


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(["a", " ", "\r\n", "e\u0301", "👩‍🔬", "🇳🇴", "1️⃣", "한", "क्षि"]), max_size=300
    )
)
def test_text_is_exact_and_never_cut_inside_a_grapheme(clusters):
    text = "".join(clusters)
    pieces = [event.text for _, event in play((0, text))]
    assert "".join(pieces) == text
    assert set(accumulate(map(len, pieces))) <= {
        0,
        *accumulate(map(len, regex.findall(r"\X", text))),
    }


async def test_paced_paces_any_stream_and_raises_its_error_after_its_text():
    async def stream(error):
        yield "x" * 200
        yield Usage(1, 1)
        if error:
            raise error

    *texts, usage = [
        event async for event in paced(stream(None), Pacing(drain=0.5, max_characters=20))
    ]
    assert ("".join(event.text for event in texts), len(texts) > 1, usage) == (
        "x" * 200,
        True,
        Usage(1, 1),
    )
    seen = []

    async def read():
        async for event in paced(stream(OSError("cut"))):
            seen.append(getattr(event, "text", ""))

    with pytest.raises(OSError, match="cut"):
        await read()
    assert "".join(seen) == "x" * 200


async def test_leaving_a_paced_stream_closes_its_source():
    closed = []

    async def endless():
        try:
            yield "text"
            await asyncio.Event().wait()
        finally:
            closed.append(True)

    stream = paced(endless())
    await anext(stream)
    await stream.aclose()
    assert closed


def test_renders_are_an_interval_apart_hold_only_what_changed_and_include_a_last_one():
    scheduler = RenderScheduler()
    scheduler.mark("a")
    assert scheduler.take(1.0) == ["a"]
    for part in "bcb":
        scheduler.mark(part)
    assert (scheduler.take(1.049), scheduler.due) == ([], 1.05)
    assert (scheduler.take(1.05), scheduler.due) == (["b", "c"], None)


async def test_the_render_loop_draws_the_last_change_unasked():
    drawn = []
    loop = RenderLoop(drawn.append)
    loop.mark("a")
    await until(lambda: drawn)
    loop.mark("b")
    loop.mark("c")
    await until(lambda: len(drawn) == 2)
    assert drawn == [["a"], ["b", "c"]]
