"""How much goes down the socket, and how often."""

import asyncio
import json
import time

from websockets.sync.client import connect

from bench import shapes
from inkset import Page, new_id


def frames_of(url, *actions):
    """All that a tab is sent until its answer ends, and how long that took."""
    frames, began = [], time.monotonic()
    with connect(f"{url.replace('http', 'ws')}/page/socket/{new_id()}") as socket:
        for action in (*actions, {"do": "say", "value": "hi"}):
            socket.send(json.dumps(action))
        while not frames or '["announce"' not in frames[-1]:
            frames.append(socket.recv())
    return frames, time.monotonic() - began


async def steady(request):
    for delta in shapes.deltas(shapes.answer("mixed", 10_000), 20):
        yield delta
        await asyncio.sleep(0.002)


def test_text_is_drawn_at_most_every_50_ms_and_the_log_every_100(serve):
    frames, seconds = frames_of(serve(steady), {"do": "log", "value": "open"})
    # A slow machine only lowers these rates. Each reply and the ending may bring a draw forward.
    assert 1 < sum('["flow"' in frame for frame in frames) <= seconds / 0.05 + 4
    assert 1 < sum('["log"' in frame for frame in frames) <= seconds / 0.1 + 1


def test_text_is_sent_once_and_a_closed_log_is_not_sent_at_all(serve):
    frames, _ = frames_of(serve(steady, page=Page(pacing=None)))
    assert sum(map(len, frames)) < 60_000
    assert not any('["log"' in frame for frame in frames)
