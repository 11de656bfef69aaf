"""A Pydantic AI agent behind FastAPI: as plain frames, and through its own two adapters."""

from fastapi import Request
from pydantic_ai.ui.ag_ui import AGUIAdapter
from pydantic_ai.ui.vercel_ai import VercelAIAdapter

from bench.peers.frames import app_streaming
from bench.peers.framework_agents import pydantic_agent

agent = pydantic_agent()


async def texts(prompt):
    async with agent.run_stream(prompt) as run:
        async for text in run.stream_text(delta=True, debounce_by=None):
            yield text


app = app_streaming(texts)


@app.post("/ag-ui")
async def ag_ui(request: Request):
    return await AGUIAdapter.dispatch_request(request, agent=agent)


@app.post("/ai-sdk")
async def ai_sdk(request: Request):
    return await VercelAIAdapter.dispatch_request(request, agent=agent)
