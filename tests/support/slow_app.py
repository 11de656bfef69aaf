"""An app for a real process. It counts until it is stopped, or tells what it remembers."""

import asyncio
import itertools

from inkset import App, Limits
from tests.support.agents import asker


async def agent(request):
    if request.text == "count":
        for number in itertools.count():
            yield f"{number} " * 20
            await asyncio.sleep(0.005)
    elif request.text == "approve":
        async for event in asker(request):
            yield event
    else:
        request.save([*(request.state or []), request.text])
        yield f"{request.state} {[turn.prompt.text for turn in request.history]}"


app = App(agent, limits=Limits(shutdown_seconds=0.3))
