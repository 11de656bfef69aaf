"""A Microsoft Agent Framework agent behind FastAPI."""

from bench.peers.frames import app_streaming
from bench.peers.framework_agents import maf_agent

new_agent = maf_agent()


async def texts(prompt):
    agent = new_agent()
    async for update in agent.run(prompt, stream=True, session=agent.create_session()):
        yield update.text


app = app_streaming(texts)
