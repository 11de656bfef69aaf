"""What is particular to LangGraph: state, checkpointers, subgraphs and content blocks."""

import operator
from typing import Annotated

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_stream_writer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from inkset import Citation, Prompt, Session
from inkset.agents.frameworks.langgraph import LangGraphAgent
from inkset.testing import Call, connect, run
from tests.support.native_providers import Responses, provider_server


class State(MessagesState):
    topics: Annotated[list[str], operator.add]


def graph_of(node, **options):
    return StateGraph(State).add_node("only", node).add_edge(START, "only").compile(**options)


@pytest.fixture
def framework():
    return "langgraph"


async def test_state_follows_the_branch_and_not_the_checkpointer():
    def note(state):
        topic = state["messages"][-1].text
        return {"topics": [topic], "messages": [AIMessage("+".join([*state["topics"], topic]))]}

    saver = InMemorySaver()
    agent = LangGraphAgent(graph_of(note, checkpointer=saver))
    async with connect(agent) as backend, Session(backend, pacing=None) as session:
        first = await session.settled((await session.send("a")).id)
        second = await session.settled((await session.send("b")).id)
        edit = await session.settled((await session.send(Prompt("c", parent=first.id))).id)
    assert (second.answer.text, edit.answer.text) == ("a+b", "a+c")
    assert list(saver.list(None)) == []


async def test_reasoning_blocks_and_written_events_become_parts():
    def think(state):
        get_stream_writer()(Citation("Atlas"))
        blocks = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "Oslo."}]
        return {"messages": [AIMessage(content_blocks=blocks)]}

    turn = await run(LangGraphAgent(graph_of(think)), "Where?")
    assert [(part.kind, part.text) for part in turn.answer.parts] == [
        ("citation", ""),
        ("reasoning", "Hm."),
        ("text", "Oslo."),
    ]


async def test_reasoning_that_a_subclass_of_chatopenai_keeps_is_shown():
    kept = {"additional_kwargs": {"reasoning_content": "Hm."}}
    message = AIMessage("Oslo.", **kept, response_metadata={"model_provider": "openai"})
    turn = await run(LangGraphAgent(graph_of(lambda state: {"messages": [message]})), "Where?")
    assert [part.text for part in turn.answer.parts] == ["Hm.", "Oslo."]


async def test_chatopenai_brings_reasoning_and_usage_from_the_responses_api():
    async def answer(state):
        return {"messages": [await model.ainvoke(state["messages"])]}

    async with provider_server() as server:
        server.replies.append(Responses().thinks_and_calls())
        model = ChatOpenAI(model="m", base_url=server.url, api_key="none", use_responses_api=True)
        async with model.root_async_client:
            turn = await run(LangGraphAgent(graph_of(answer)), "Weather?")
    parts = [(part.kind, part.text) for part in turn.answer.parts]
    assert parts == [("reasoning", "Hm."), ("tool_call", '{"city":"Oslo"}')]
    assert (turn.state, turn.answer.usage.input) == ("completed", 10)


async def test_calls_to_which_a_provider_gives_one_index_stay_apart(rig):
    async def weather(city: str) -> str:
        """Today's weather."""
        return f"Rain in {city}"

    def call(city):
        function = {"name": "weather", "arguments": f'{{"city": "{city}"}}'}
        return {"tool_calls": [{"index": 0, "id": city, "type": "function", "function": function}]}

    rig.model.add([call("A"), call("B")], "Wet.")
    turn = await run(rig.agent(tools=[weather]), "Weather?")
    results = [part.call.result for part in turn.answer.parts if part.call]
    assert results == ["Rain in A", "Rain in B"]


async def test_a_subgraph_streams_its_answer_once():
    model = GenericFakeChatModel(messages=iter(["first answer", "second answer"]))

    async def answer(state):
        return {"messages": [await model.ainvoke(state["messages"])]}

    turn = await run(LangGraphAgent(graph_of(graph_of(answer))), "one", "two")
    assert (turn.state, turn.answer.text) == ("completed", "second answer")


async def test_an_interrupt_fails_the_turn_and_says_why():
    turn = await run(LangGraphAgent(graph_of(lambda state: interrupt("Sure?"))), "Go")
    assert (turn.error.code, "interrupt()" in turn.error.message) == ("unsupported", True)


async def test_a_graph_that_never_ends_meets_the_step_limit(rig):
    async def again() -> str:
        """Asks for more."""
        return "More."

    rig.model.add(Call("again"))
    assert (await run(rig.agent(tools=[again], max_steps=4), "Go")).error.code == "step_limit"
