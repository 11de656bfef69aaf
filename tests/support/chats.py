"""One conversation, as tests talk to it."""

import http.client
import json
from contextlib import asynccontextmanager, closing
from urllib.parse import urlsplit

from inkset import Client, Prompt, new_id
from tests.support.waiting import PATIENCE, until


class Chat:
    def __init__(self, backend, id=None):
        self.backend = backend
        self.id = id or new_id()

    async def send(self, text, **options):
        return await self.backend.send(self.id, new_id(), Prompt(text, **options))

    async def ask(self, text, **options):
        return await self.once(await self.send(text, **options), lambda turn: turn.ended)

    async def saved(self, turn):
        return await self.backend.turn(self.id, turn.id)

    async def once(self, turn, condition):
        """The turn as saved, once it meets the condition."""

        async def met():
            return saved if condition(saved := await self.saved(turn)) else None

        return await until(met)

    async def shown(self, text, **options):
        """Send a prompt, and wait for its first text."""
        return await self.once(await self.send(text, **options), lambda turn: turn.answer.text)

    async def stop(self, turn):
        return await self.backend.stop(self.id, turn.id)

    async def states(self):
        return [turn.state for turn in (await self.backend.snapshot(self.id)).turns]


@asynccontextmanager
async def chat_at(url, id=None, **options):
    async with Client(url, **options) as client:
        yield Chat(client, id)


def connect(url):
    return http.client.HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE)


def begin(url, method, path, body=None, headers=None):
    """Send a request with nothing added or hidden, and give its connection."""
    connection = connect(url)
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    declared = {} if body is None else {"Content-Type": "application/json"}
    connection.request(method, path, data, declared | (headers or {}))
    return connection


def fetch(url, method, path, body=None, headers=None):
    with closing(begin(url, method, path, body, headers)) as connection:
        response = connection.getresponse()
        response.body = response.read()
    response.json = lambda: json.loads(response.body)
    return response
