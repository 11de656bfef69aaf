import subprocess
import sys

import msgspec
import pytest

import inkset as i
from inkset.conversation.events import decode_event, encode_event
from inkset.conversation.messages import Tokens
from tests.support.agents import call


def reduced(*events):
    reducer = i.Reducer()
    for event in events:
        reducer.apply(event)
    return reducer.turn.answer


def outline(answer):
    return [(part.kind, part.text, part.streaming) for part in answer.parts]


def test_a_delta_goes_to_the_newest_open_part_of_its_kind():
    answer = reduced(i.ReasoningDelta("a"), " b\n", i.ReasoningDelta("c"), "\t", i.DataDelta("{"))
    assert outline(answer) == [
        ("reasoning", "ac", True),
        ("text", " b\n\t", True),
        ("data", "{", True),
    ]


def test_explicit_parts_interleave_and_close_on_their_own():
    answer = reduced(
        i.PartStarted("code", "one", {"language": "py"}),
        i.PartStarted("text", "two"),
        i.TextDelta("x = ", "one"),
        i.TextDelta("prose", "two"),
        i.TextDelta("'```'", "one"),
        i.PartCompleted("one"),
    )
    assert outline(answer) == [("code", "x = '```'", False), ("text", "prose", True)]
    assert answer.text == "````py\nx = '```'\n````\n\nprose"


def test_a_tool_call_closes_only_the_parts_that_deltas_opened():
    answer = reduced("before", i.PartStarted("code", "kept"), *call("c"), "after")
    assert [(part.text, part.streaming) for part in answer.parts] == [
        ("before", False),
        ("", True),
        ("{}", False),
        ("after", True),
    ]


def test_usage_replaces_within_a_request_and_adds_up_across_them():
    answer = reduced(i.Usage(5, 1, "a"), i.Usage(5, 9, "a"), i.Usage(20, 2, "b"))
    assert answer.usage == Tokens(25, 11)


def test_metadata_merges_and_text_clears_the_status():
    events = [i.Metadata({"a": 1, "b": 1}), i.Metadata({"b": 2}), i.Status("Searching")]
    assert reduced(*events).status == "Searching"
    assert reduced(*events, "found").status == ""
    assert reduced(*events).metadata == {"a": 1, "b": 2}


def test_an_ending_leaves_no_call_or_step_under_way():
    answer = reduced(
        i.Plan(["one", "two"]),
        i.StepStarted("one"),
        i.StepEnded("one"),
        *call("ran"),
        *call("asked", ask=True),
        i.TurnEnded("", "failed"),
    )
    plan, ran, asked = answer.parts
    assert [step.state for step in plan.steps] == ["done", "skipped"]
    assert (ran.call.state, asked.call.state) == ("unknown", "skipped")
    assert not any(part.streaming for part in answer.parts)


def test_listeners_hear_each_event_after_it_is_applied_until_they_leave():
    reducer, heard = i.Reducer(), []
    leave = reducer.listen(
        lambda change: heard.append((change.event, change.part and change.part.text))
    )
    for event in ("a", "b", i.Custom("acme:quota", {"left": 3})):
        reducer.apply(event)
    leave()
    reducer.apply("c")
    custom = i.Custom("acme:quota", {"left": 3})
    assert heard == [(i.TextDelta("a"), "a"), (i.TextDelta("b"), "ab"), (custom, None)]


def test_a_custom_event_needs_a_namespace():
    with pytest.raises(ValueError, match="acme:quota"):
        i.Custom("quota")


def test_readers_skip_types_and_fields_that_they_do_not_know():
    assert encode_event(i.TextDelta("a")) == b'{"type":"text_delta","text":"a"}'
    assert decode_event(b'{"type":"text_delta","text":"a","later":[1]}') == i.TextDelta("a")
    assert decode_event(b'{"type":"hologram","text":1}') is None
    with pytest.raises(msgspec.ValidationError):
        decode_event(b'{"type":"text_delta","text":1}')


def test_importing_inkset_loads_no_optional_dependency_and_writes_nothing(tmp_path):
    script = "import sys; from inkset import *; App(Assistant()); print(*sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    loaded = set(result.stdout.split())
    assert "inkset.server.app" in loaded, result.stderr
    assert not loaded & {"PySide6", "xllamacpp", "huggingface_hub", "mcp", "psycopg", "pydantic_ai"}
    assert not list(tmp_path.iterdir())
