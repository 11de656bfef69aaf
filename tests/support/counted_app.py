"""An app that counts as far as it is asked, a tick at a time, or tells what its process holds."""

import asyncio
import gc
import json
import weakref

import psutil

from inkset import App
from inkset.conversation.tick import TICK_SECONDS


def census():
    gc.unfreeze()
    gc.collect()
    # sqlite3 keeps a weak reference to each cursor, and clears them 200 at a time.
    objects = sum(not isinstance(each, weakref.ref) for each in gc.get_objects())
    descriptors = psutil.Process().num_fds()
    return json.dumps(
        {"tasks": len(asyncio.all_tasks()), "objects": objects, "descriptors": descriptors}
    )


async def agent(request):
    if request.text == "census":
        yield census()
        return
    for number in range(int(request.text)):
        yield f"{number} "
        await asyncio.sleep(TICK_SECONDS)


app = App(agent)
