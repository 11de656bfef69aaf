"""Gradio's `ChatInterface` with the `openai` SDK."""

import sys

import gradio as gr
from openai import AsyncOpenAI

client = AsyncOpenAI()


async def answer(prompt, history):
    messages, whole = [{"role": "user", "content": prompt}], ""
    stream = await client.chat.completions.create(model="scripted", messages=messages, stream=True)
    async for chunk in stream:
        if chunk.choices and (token := chunk.choices[0].delta.content):
            whole += token
            yield whole


gr.ChatInterface(answer).launch(server_name="127.0.0.1", server_port=int(sys.argv[1]))
