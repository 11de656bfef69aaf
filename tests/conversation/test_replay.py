from copy import deepcopy

from hypothesis import given, settings
from hypothesis import strategies as st

import inkset as i
from inkset.conversation.backend import Batch
from inkset.conversation.following import AnswerText
from inkset.conversation.replay import catch_up
from inkset.conversation.wire import BatchDecoder, encode_batch
from tests.support.agents import call

quick = settings(derandomize=True, deadline=None, max_examples=200)
texts = st.text(min_size=1, max_size=4)


@st.composite
def runs(draw):
    """A turn in which the events of several parts interleave."""
    strands = [
        [i.TextDelta(draw(texts)), i.TextDelta(draw(texts)), i.TextDelta(draw(texts))],
        [i.ReasoningDelta(draw(texts)), i.Status("busy"), i.Citation("A", "https://a.example")],
        [i.PartStarted("code", "p"), i.TextDelta(draw(texts), "p"), i.PartCompleted("p", {"a": 1})],
        [
            *call("a"),
            i.ToolProgress("a", "half", 0.5),
            i.ToolResult("a", "ok", draw(st.booleans())),
        ],
        [*call("b", ask=True), i.ApprovalDecided("t", "b", draw(st.booleans()))],
        [i.Plan(["x", "y"]), i.StepStarted("x"), i.StepEnded("x"), i.StepStarted("y")],
        [i.Usage(1, 2, "r"), i.Custom("a:b", 1), i.Metadata({"m": 1}), i.Usage(1, 5, "r")],
        [i.FollowUps(["more"]), i.Notice("careful"), i.Finish("stop")],
    ]
    order = draw(st.permutations([n for n, strand in enumerate(strands) for _ in strand]))
    events = [strands[n].pop(0) for n in order[: draw(st.integers(0, len(order)))]]
    ending = i.TurnEnded("t", draw(st.sampled_from(["completed", "stopped", "failed"])))
    return [i.TurnAccepted("t", i.Message()), i.TurnStarted("t"), *events, ending]


def reducer_after(events):
    reducer = i.Reducer()
    for event in events:
        reducer.apply(event)
    return reducer


@quick
@given(runs(), st.data())
def test_a_snapshot_becomes_the_events_that_were_missed(events, data):
    left = data.draw(st.integers(0, len(events)))
    back = data.draw(st.integers(left, len(events)))
    reader = reducer_after(events[:left])
    assert catch_up(
        reader.conversation, deepcopy(reducer_after(events[:back]).conversation), reader.apply
    )
    for event in events[back:]:
        reader.apply(event)
    assert reader.conversation == reducer_after(events).conversation


@quick
@given(runs())
def test_text_that_can_only_be_appended_adds_up_to_the_plain_text(events):
    reducer, text = i.Reducer(), AnswerText()
    pieces = [text.advance(reducer.apply(event).turn) for event in events]
    assert "".join(pieces) == reducer.turn.answer.text


@quick
@given(runs(), st.integers(1, 300))
def test_events_cross_the_wire_in_pieces_of_any_size(events, size):
    snapshot = reducer_after(events).conversation
    body = encode_batch(Batch(3, snapshot=snapshot)) + encode_batch(Batch(3 + len(events), events))
    decoder = BatchDecoder()
    first, *rest = [
        b for at in range(0, len(body), size) for b in decoder.feed(body[at : at + size])
    ]
    assert first == Batch(3, snapshot=snapshot)
    assert [event for batch in rest for event in batch.events] == events
    assert rest[-1].position == 3 + len(events)
