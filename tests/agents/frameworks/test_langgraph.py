"""What is particular to LangGraph: state, checkpointers, subgraphs and content blocks."""

import operator
from typing import Annotated

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_stream_writer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from inkset import Citation, Prompt, Session
from inkset.agents.frameworks.langgraph import LangGraphAgent
from inkset.testing import Call, connect, run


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
