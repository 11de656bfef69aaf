"""Chainlit with the `openai` SDK."""

import chainlit as cl
from openai import AsyncOpenAI

client = AsyncOpenAI()


@cl.on_message
async def answer(prompt: cl.Message):
    messages = [{"role": "user", "content": prompt.content}]
    reply = cl.Message(content="")
    stream = await client.chat.completions.create(model="scripted", messages=messages, stream=True)
    async for chunk in stream:
        if chunk.choices and (token := chunk.choices[0].delta.content):
            await reply.stream_token(token)
    await reply.update()
