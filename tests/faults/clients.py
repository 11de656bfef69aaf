"""Users who send, repeat, stop, approve, drop and resume, each time through any backend."""

import asyncio
import json
from contextlib import aclosing, suppress

import aiohttp

from inkset import Client, InksetError, Prompt, Session, new_id
from inkset.client.retrying import may_pass
from tests.faults.record import invoice_of

_REFUSALS = ("busy", "too_many", "not_found")
_TURNS_PER_CONVERSATION = 25


class Roaming(Client):
    """Inkset's own client behind a balancer with no sticky sessions, on a line that drops."""

    def __init__(self, urls, chance, **options):
        self._urls, self._chance = urls, chance
        super().__init__(**options)

    url = property(lambda self: self._chance.choice(self._urls), lambda self, url: None)

    async def read(self, conversation, position=None):
        async with aclosing(super().read(conversation, position)) as batches:
            async for batch in batches:
                yield batch
                if self._chance.random() < 0.03:
                    raise InksetError("unreachable", "The line dropped.")


class User:
    def __init__(self, urls, chance, record, http):
        self._urls, self._chance, self._record, self._http = urls, chance, record, http

    async def chat(self):
        """For ever, with two hands on each conversation, so that their requests race."""
        async with Roaming(self._urls, self._chance, patience=5) as client:
            while True:
                session = Session(client, pacing=None)
                self._record.conversations.add(session.id)
                self._record.watch(session)
                async with session:
                    await asyncio.gather(self._act_on(session), self._act_on(session))

    async def _act_on(self, session):
        while len(session.conversation.turns) < _TURNS_PER_CONVERSATION:
            await asyncio.sleep(self._chance.expovariate(2))
            open_turns = [turn for turn in session.conversation.turns if not turn.ended]
            waiting = [turn for turn in open_turns if turn.answer.undecided]
            roll = self._chance.random()
            try:
                if waiting and roll < 0.9:
                    await self._twice(self._decide, session, waiting[0])
                elif open_turns and roll < 0.1:
                    await self._stop(session, self._chance.choice(open_turns))
                elif not open_turns and roll < 0.15:
                    await self._discuss(session.id)
                elif not open_turns or roll > 0.85:
                    await self._twice(self._send, session, new_id(), self._prompt(session))
            except InksetError as error:
                if not (may_pass(error) or error.code in _REFUSALS):
                    raise

    async def _twice(self, action, *arguments):
        times = self._chance.choice([1, 2])
        self._record.tally["repeats"] += times - 1
        tries = (action(*arguments) for _ in range(times))
        for outcome in await asyncio.gather(*tries, return_exceptions=True):
            if outcome:
                raise outcome

    def _prompt(self, session):
        text = f"{self._chance.choice(['say', 'say', 'pay'])} {new_id()}"
        if session.conversation.turns and self._chance.random() < 0.1:
            return Prompt(text, self._chance.choice(session.conversation.turns).parent)
        return Prompt(text)

    async def _send(self, session, id, prompt):
        self._record.saw_turn(await session.send(prompt, id))

    async def _stop(self, session, turn):
        self._record.saw_turn(await session.stop(turn.id))

    async def _decide(self, session, turn):
        for call in turn.answer.undecided:
            if approved := self._chance.random() < 0.8:
                self._record.approved.add(invoice_of(call))
            await session.backend.decide(session.id, turn.id, call.id, approved)

    async def _discuss(self, conversation):
        prompt, text = f"say {new_id()}", ""
        url = f"{self._chance.choice(self._urls)}/discussion/flux"
        with suppress(aiohttp.ClientError):
            body = {"sessionId": conversation, "message": prompt}
            async with self._http.post(url, json=body, raise_for_status=True) as response:
                async for line in response.content:
                    frame = json.loads(line)
                    text += frame["text"] if frame["type"] == "text" else ""
                    self._record.saw(prompt, text, frame["type"] == "completed" and "completed")
                    if self._chance.random() < 0.03:
                        return
