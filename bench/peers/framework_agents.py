"""Each framework's agent, the same whether FastAPI or Inkset serves it."""


def maf_agent():
    from agent_framework import Agent
    from agent_framework.openai import OpenAIChatCompletionClient

    client = OpenAIChatCompletionClient(model="scripted")
    return lambda: Agent(client=client)


def pydantic_agent():
    from pydantic_ai import Agent

    return Agent("openai-chat:scripted")


def langgraph_graph():
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph

    model = ChatOpenAI(model="scripted")

    async def answer(state: MessagesState):
        return {"messages": [await model.ainvoke(state["messages"])]}

    return StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile()
