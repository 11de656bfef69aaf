"""Each framework's own agent, on an OpenAI client, behind its adapter."""

import agent_framework as maf
import pydantic_ai
from agent_framework.openai import OpenAIChatCompletionClient
from langchain_core.messages import SystemMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from inkset.agents.frameworks.langgraph import LangGraphAgent
from inkset.agents.frameworks.maf import MafAgent
from inkset.agents.frameworks.pydantic_ai import PydanticAgent

INSTRUCTIONS = "Be brief."


def maf_agent(sdk, tools=(), guarded=(), native=None, **options):
    client = OpenAIChatCompletionClient("scripted", async_client=sdk)
    tools = [*tools, *(maf.tool(tool, approval_mode="always_require") for tool in guarded)]
    return MafAgent(
        lambda request: maf.Agent(client, INSTRUCTIONS, tools=tools, **(native or {})), **options
    )


def pydantic_agent(sdk, tools=(), guarded=(), native=None, **options):
    agent = pydantic_ai.Agent(
        OpenAIChatModel("scripted", provider=OpenAIProvider(openai_client=sdk)),
        system_prompt=INSTRUCTIONS,
        tools=[*tools, *(pydantic_ai.Tool(tool, requires_approval=True) for tool in guarded)],
        **(native or {"output_type": [str, pydantic_ai.DeferredToolRequests]}),
    )
    return PydanticAgent(agent, **options)


def langgraph_agent(sdk, tools=(), native=None, **options):
    clients = {"root_async_client": sdk, "async_client": sdk.chat.completions}
    model = ChatOpenAI(
        model="scripted", base_url=str(sdk.base_url), api_key="none", stream_usage=True, **clients
    )
    model = model.bind_tools(tools) if tools else model

    async def answer(state):
        return {
            "messages": [await model.ainvoke([SystemMessage(INSTRUCTIONS), *state["messages"]])]
        }

    graph = StateGraph(MessagesState).add_node(answer).add_node("tools", ToolNode(tools))
    graph.add_edge(START, "answer").add_edge("tools", "answer")
    graph.add_conditional_edges("answer", tools_condition)
    return LangGraphAgent(graph.compile(**(native or {})), **options)


BUILDERS = {"maf": maf_agent, "pydantic_ai": pydantic_agent, "langgraph": langgraph_agent}
