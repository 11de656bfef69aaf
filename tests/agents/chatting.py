"""Runs an agent as the engine does, with no store, and keeps the turns that it makes."""

import asyncio
import copy
from contextlib import aclosing

import pytest

import inkset
from inkset import Assistant, InksetError, Message, Part, Reducer, Request, new_id
from inkset.agents.text import encodable


def assistant(model, **options):
    return Assistant("openai:scripted", base_url=model.url, **options)


def calls(turn):
    return [part.call for part in turn.answer.parts if part.call]


def joined(turn, kind="text"):
    return "".join(part.text for part in turn.answer.parts if part.kind == kind)


async def start_error(agent):
    with pytest.raises(InksetError) as raised:
        await agent.__aenter__()
    return raised.value


class Chat:
    def __init__(self, agent):
        self.agent = agent
        self.reducer = Reducer()
        self.events = []
        self._files = {}
        self._changed = asyncio.Event()

    @property
    def turn(self):
        return self.reducer.turn

    async def say(self, text="Hi", *, files=(), stop_after=None, retry=False):
        """`files` are (name, media type, bytes). `stop_after` counts events."""
        parts = [Part("text", "text", text)]
        for name, media_type, data in files:
            kind = "image" if media_type.startswith("image/") else "file"
            attributes = {"name": name, "media_type": media_type, "size": len(data)}
            parts.append(Part(new_id(), kind, "", attributes=attributes))
            self._files[parts[-1].id] = data
        kept = [p for p in self.turn.answer.parts if p.call and p.call.result] if retry else []
        id, history = new_id(), self._history()
        self.reducer.apply(inkset.TurnAccepted(id, Message(parts)))
        self.reducer.conversation.find(id).answer.parts += copy.deepcopy(kept)
        self.events = []
        return await self._run(id, history[-1].id if history else None, stop_after)

    async def decide(self, *decisions, stop_after=None):
        for part, approved in zip(self.turn.answer.undecided, decisions, strict=True):
            self.reducer.apply(inkset.ApprovalDecided(self.turn.id, part.id, approved))
        return await self._run(self.turn.id, self.turn.parent, stop_after)

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not (self.turn and condition(self.turn)):
                self._changed.clear()
                await self._changed.wait()

    async def stop(self, task):
        task.cancel()
        await asyncio.wait([task])
        self.reducer.apply(inkset.TurnEnded(self.turn.id, "stopped"))

    def _history(self):
        return [t for t in self.reducer.conversation.turns if t.state in ("completed", "stopped")]

    async def _read(self, part):
        return self._files[part.id]

    async def _run(self, id, parent, stop_after):
        self.reducer.apply(inkset.TurnStarted(id, parent))
        turn, history = self.turn, self._history()
        self.request = Request(
            turn.prompt,
            history,
            since=history,
            answer=copy.deepcopy(turn.answer),
            turn=id,
            read=self._read,
        )
        end = inkset.TurnEnded(id, "completed")
        try:
            async with aclosing(self.agent(self.request)) as events:
                async for event in events:
                    self.events.append(event)
                    self.reducer.apply(event)
                    self._changed.set()
                    if len(self.events) == stop_after:
                        end = inkset.TurnEnded(id, "stopped")
                        break
        except InksetError as error:
            end = inkset.TurnEnded(id, "failed", error.error)
        for part in turn.answer.parts:
            part.text = encodable(part.text)
        waits = end.state == "completed" and turn.answer.undecided
        self.reducer.apply(inkset.TurnPaused(id) if waits else end)
        return turn
