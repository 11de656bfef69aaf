"""A LangGraph graph behind FastAPI."""

from bench.peers.frames import app_streaming
from bench.peers.framework_agents import langgraph_graph

graph = langgraph_graph()


async def texts(prompt):
    async for message, _ in graph.astream({"messages": [("user", prompt)]}, stream_mode="messages"):
        yield message.content


app = app_streaming(texts)
