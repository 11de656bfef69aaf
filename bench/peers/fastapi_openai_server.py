"""FastAPI with the `openai` SDK."""

from openai import AsyncOpenAI

from bench.peers.frames import app_streaming

client = AsyncOpenAI()


async def texts(prompt):
    messages = [{"role": "user", "content": prompt}]
    stream = await client.chat.completions.create(model="scripted", messages=messages, stream=True)
    async for chunk in stream:
        if chunk.choices:
            yield chunk.choices[0].delta.content


app = app_streaming(texts)
