"""An app for a real process. The prompt "Go 5" halts after its fifth event, and says so."""

import asyncio
import os
from collections import Counter

from inkset import App, Assistant, Status
from inkset.agents.tools import Tool

KIND, CYCLE, URL, PAID = os.environ["HALTING"].split(maxsplit=3)
counts = Counter()


def look() -> str:
    """Look around."""
    return "Seen."


def pay(order: str) -> str:
    """Pay for an order."""
    with open(PAID, "a") as paid:
        print(order, file=paid)
    return "Paid."


def build():
    if KIND == "assistant":
        return Assistant("openai:m", base_url=URL, tools=[look, Tool(pay, approval=True)])
    from openai import AsyncOpenAI

    from tests.agents.frameworks.builders import BUILDERS

    tools = {"tools": [look, pay]} if KIND == "langgraph" else {"tools": [look], "guarded": [pay]}
    return BUILDERS[KIND](AsyncOpenAI(base_url=URL, api_key="none"), **tools)


async def halting(request):
    """The numbers begin again after `CYCLE`. With a cycle of 0, nothing halts."""
    async for event in agent(request):
        yield event
        counts[request.turn] += 1
        if int(CYCLE) and counts[request.turn] == int(request.text[3:]) % int(CYCLE):
            yield Status("halted")
            await asyncio.Event().wait()


agent = build()
app = App(halting)
