"""Leaving a conversation whose backend ends with this process."""

import asyncio

from inkset.client.view_model import ChatViewModel


async def stop_everything(chat: ChatViewModel) -> None:
    """Withdraw the queue, then stop and save the answer. An approval outlives a backend."""
    queued = [turn for turn in chat.session.conversation.turns if turn.state == "queued"]
    for turn in queued:
        await chat.withdraw(turn)
    if chat.under_way and chat.under_way.state == "running" and await chat.stop():
        changed = asyncio.Event()
        unlisten = chat.changed.listen(lambda _: changed.set())
        try:
            while chat.under_way and chat.session.link == "live":
                changed.clear()
                await changed.wait()
        finally:
            unlisten()
