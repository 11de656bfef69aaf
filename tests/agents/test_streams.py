import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkset import Assistant, Reducer, Usage
from inkset.agents.openai.reader import StreamReader
from inkset.testing import Raw, Reasoning, Reply, ScriptedModel
from tests.agents.chatting import Chat, assistant, calls, joined
from tests.support.needs import DATA

CASES = [json.loads(line) for line in (DATA / "provider_streams.jsonl").read_bytes().splitlines()]
DONE = b"data: [DONE]\n\n"


def chunk(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return b"data: %s\n\n" % json.dumps({"choices": [choice]}, ensure_ascii=False).encode()


def piece(index=None, id=None, name=None, arguments=None, **more):
    function = {"name": name, "arguments": arguments}
    return chunk(tool_calls=[{"index": index, "id": id, "function": function, **more}])


async def served(body, size=None):
    """The turn that a body makes, the tools that ran, and the requests that were sent."""
    ran = []

    def recording(name):
        return lambda **arguments: ran.append({"name": name, "arguments": arguments})

    async def get_weather(city: str):
        recording("get_weather")(city=city)

    async def get_time(zone: str):
        recording("get_time")(zone=zone)

    async def set_timer(seconds: int):
        recording("set_timer")(seconds=seconds)

    async def list_cities():
        recording("list_cities")()

    with ScriptedModel(Raw(body, size), Reply()) as model:
        chat = Chat(assistant(model, tools=[get_weather, get_time, set_timer, list_cities]))
        turn = await chat.say()
        if turn.state == "completed" and not calls(turn):
            await chat.say()
    return turn, ran, model.requests


@pytest.mark.parametrize("size", [None, 3])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
async def test_each_known_provider_quirk_is_read_right(case, size):
    turn, ran, _ = await served(case["body"].encode(), size)
    expected = dict(case["expect"])
    assert expected.pop("error_contains", "") in (turn.error.message if turn.error else "")
    seen = {
        "outcome": turn.state,
        "text": joined(turn),
        "reasoning": joined(turn, "reasoning"),
        "usage": {"input": turn.answer.usage.input, "output": turn.answer.usage.output},
        "finish": turn.answer.finish,
        "tool_calls": ran,
    }
    assert {key: seen[key] for key in expected} == expected


@pytest.mark.parametrize("path", sorted(DATA.glob("recordings/*.sse")), ids=lambda path: path.stem)
async def test_a_real_servers_recording_is_read_exactly(path):
    lines = [line[6:] for line in path.read_bytes().splitlines() if line.startswith(b"data: {")]
    chunks = [json.loads(line) for line in lines]
    deltas = [choice["delta"] for each in chunks for choice in each["choices"]]
    turn, ran, _ = await served(path.read_bytes(), 61)
    assert turn.state == "completed"
    assert joined(turn) == "".join(delta.get("content") or "" for delta in deltas)
    assert joined(turn, "reasoning") == "".join(d.get("reasoning_content", "") for d in deltas)
    assert next(iter(turn.answer.requests.values())).input == chunks[-1]["usage"]["prompt_tokens"]
    paris = {"name": "get_weather", "arguments": {"city": "Paris"}}
    assert ran == [paris] * path.stem.endswith("tool-call")


def read(pieces):
    reader, reducer = StreamReader(), Reducer()
    for event in [*(event for each in pieces for event in reader.feed(each)), *reader.end()]:
        reducer.apply(event)
    assert reader.error is None
    return reducer.turn


def cut(whole, places):
    places = sorted({0, len(whole), *(place % (len(whole) + 1) for place in places)})
    return [whole[start:end] for start, end in itertools.pairwise(places)]


PLACES = st.lists(st.integers(0, 10_000), max_size=30)
AWKWARD = st.text("a <>/\n\r\u2028\u2029\x85\x0b\x0c\x1c\0é🐢\ufeff", max_size=8)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(AWKWARD, max_size=6),
    st.sampled_from([b"\n", b"\r\n", b"\r"]),
    st.sampled_from([b"", b"\xef\xbb\xbf", b": hello\n\n", b"event: ping\ndata: 12:00\n\n"]),
    st.sampled_from([b"data: {", b"data:{", b"event: message\ndata: {\nid: 1\ndata:  "]),
    PLACES,
)
def test_text_is_exact_in_any_legal_framing_and_split(texts, line_end, start, field, places):
    body = start + b"".join(chunk(content=text) for text in texts) + chunk("stop")
    body = body.replace(b"data: {", field).replace(b"\n", line_end)
    assert joined(read(cut(body, places))) == "".join(texts)


@settings(derandomize=True, deadline=None)
@given(AWKWARD, AWKWARD, PLACES)
def test_a_leading_think_block_is_reasoning_however_it_is_split(thought, answer, places):
    answer += "<think>text</think>"
    pieces = cut(f"\n<think>{thought}</think>{answer}", places)
    turn = read([*(chunk(content=text) for text in pieces), DONE])
    assert (joined(turn, "reasoning"), joined(turn)) == (thought, answer)


@pytest.mark.parametrize(
    ("body", "reasoning", "text"),
    [
        (chunk(content="<thi") + DONE, "", "<thi"),
        (chunk(content="<think>cut </th") + chunk("length"), "cut </th", ""),
        (chunk(content="<") + chunk(content="table>") + b"data: [DONE]", "", "<table>"),
        (chunk(content="a") + DONE + chunk(content="b"), "", "a"),
        (chunk(content="x" * 3_000_000) + DONE, "", "x" * 3_000_000),
        (
            chunk(reasoning="a", reasoning_content="a", reasoning_details=[{"text": "a"}])
            + chunk(reasoning_details=[{"text": "b"}])
            + DONE,
            "ab",
            "",
        ),
        (
            b'{"choices": [{"message": {"content": "Whole."}, "finish_reason": "stop"}]}',
            "",
            "Whole.",
        ),
        (DONE, "", ""),
    ],
    ids=range(8),
)
async def test_an_unusual_stream_that_finished_is_complete(body, reasoning, text):
    turn, _, _ = await served(body, 50_000)
    assert (turn.state, joined(turn, "reasoning"), joined(turn)) == ("completed", reasoning, text)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (b'{"error": {"message": "no credit"}}', "no credit"),
        (b'data: {"object": "error", "message": "no credit"}\n\n' + DONE, "no credit"),
        (b"event: error\ndata: no credit\n\n" + DONE, "no credit"),
        (b'event: error\ndata: {"error": {"message": "no credit"}}\n\n', "no credit"),
        (chunk("stop") + b'data: {"error": "no credit"}\n\n', "no credit"),
        (chunk("error") + DONE, "failed"),
        (b"data: {broken\n\n" + DONE, "cannot be read"),
        (chunk(content="a") + chunk("stop")[:30], "before it was finished"),
        (b"<!doctype html><p>Welcome", "web page"),
        (b"", "before it was finished"),
    ],
)
async def test_an_error_inside_a_200_fails_the_turn_and_is_not_retried(body, said):
    turn, _, requests = await served(body)
    assert (turn.state, len(requests)) == ("failed", 1)
    assert said in turn.error.message


def test_the_newest_usage_report_wins():
    report = b'data: {"usage": {"prompt_tokens": 5, "completion_tokens": %d}}\n\n'
    reader = StreamReader()
    events = reader.feed(report % 1 + report % 2 + b'data: {"usage": {}}\n\n' + DONE)
    assert events + reader.end() == [Usage(5, 2)]


async def test_reasoning_is_closed_when_the_text_starts():
    with ScriptedModel([Reasoning("Hm."), "Yes", "."]) as model:
        chat = Chat(assistant(model))
        seen = []
        chat.reducer.listen(lambda change: seen.append(change.event.type))
        await chat.say()
    assert seen.index("part_completed") == seen.index("text_delta") - 1


W, OSLO, LIMA = "get_weather", '{"city":"Oslo"}', '{"city":"Lima"}'
HEAD, TAIL = OSLO[:8], OSLO[8:]


@pytest.mark.parametrize(
    ("pieces", "cities"),
    [
        ([(None, None, W, OSLO), (None, None, W, LIMA)], "Oslo Lima"),
        ([(0, "", W, OSLO), (0, "", W, LIMA)], "Oslo Lima"),
        ([(0, "a", W, OSLO), (1, "a", W, LIMA)], "Oslo Lima"),
        ([(0, "a", W, OSLO), (1, "b", W, OSLO)], "Oslo Oslo"),
        ([(0, "a", W), (0, None, None, OSLO), (0, "a", W), (0, None, None, LIMA)], "Oslo Lima"),
        ([(None, "a", W, HEAD), (None, "b", W, LIMA), (None, "a", None, TAIL)], "Oslo Lima"),
        ([(7, "a", W, HEAD), (7, "a", W, TAIL), (7, "a", W, "")], "Oslo"),
        ([(0, "a", W, HEAD), (0, None, None, TAIL), (0, "a", W, OSLO)], "Oslo"),
        ([(0, "a", W, HEAD), (0, "b", None, TAIL)], "Oslo"),
        ([(0, "a", W, HEAD), (0, "b", W, TAIL)], "Oslo"),
        ([(0, "a", W, HEAD), (1, None, None, TAIL)], "Oslo"),
        ([(0, "a", "get_"), (0, None, "weather"), (0, None, None, OSLO)], "Oslo"),
        ([(0, "a", None, HEAD), (0, None, W, TAIL)], "Oslo"),
        ([(0, "a/b c", W, {"city": "Oslo"})], "Oslo"),
    ],
)
async def test_call_pieces_are_matched_however_they_are_numbered(pieces, cities):
    turn, ran, _ = await served(b"".join(piece(*each) for each in pieces) + DONE)
    assert (turn.state, len(calls(turn))) == ("completed", len(ran))
    assert [call["arguments"]["city"] for call in ran] == cities.split()


async def test_a_surrogate_pair_split_in_arguments_reaches_the_tool_whole():
    halves = piece(0, "a", W, '{"city":"HIGH') + piece(0, None, None, 'LOW"}')
    _, ran, _ = await served(halves.replace(b"HIGH", rb"\ud83d").replace(b"LOW", rb"\udc22") + DONE)
    assert ran[0]["arguments"] == {"city": "🐢"}


async def test_calls_in_a_stream_that_never_finished_do_not_run():
    turn, ran, _ = await served(piece(0, "a", W, OSLO))
    assert (turn.state, ran, calls(turn)[0].state) == ("failed", [], "skipped")


async def test_opaque_data_is_sent_back_with_its_call():
    text = {"type": "reasoning.text", "index": 0}
    signature = {"google": {"thought_signature": "c2ln"}}
    _, _, requests = await served(
        chunk(reasoning_content="Lo", reasoning_details=[{**text, "text": "Lo"}])
        + chunk(reasoning_content="ok", reasoning_details=[{**text, "text": "ok"}])
        + piece(0, "a", W, OSLO, extra_content=signature)
        + chunk(reasoning_details=[{**text, "signature": "s"}])
        + DONE
    )
    said = requests[1].messages[1]
    assert said["reasoning_content"] == "Look"
    assert said["reasoning_details"] == [{**text, "text": "Look", "signature": "s"}]
    assert said["tool_calls"][0]["extra_content"] == signature


async def test_opaque_data_outlives_its_turn_but_goes_to_no_other_model():
    details = [{"type": "reasoning.encrypted", "data": "c2ln"}]
    with ScriptedModel(["Yes.", {"reasoning_details": details}], "Fine.") as model:
        chat = Chat(assistant(model))
        await chat.say()
        await chat.say()
        chat.agent = Assistant("openai:another", base_url=model.url)
        await chat.say()
    said = {"role": "assistant", "content": "Yes."}
    assert model.requests[1].messages[1] == {**said, "reasoning_details": details}
    assert model.requests[2].messages[1] == said
