"""A Microsoft Agent Framework session, restored from a turn's branch and bounded."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from copy import deepcopy
from itertools import pairwise
from typing import Any

import msgspec
from agent_framework import (
    Agent,
    AgentSession,
    Content,
    HistoryProvider,
    InMemoryHistoryProvider,
    Message,
)

from inkset.agents.history import model_messages, user_message
from inkset.agents.model import ModelMessage
from inkset.agents.window import BYTES_PER_TOKEN
from inkset.conversation import messages as ours
from inkset.conversation.agent import Request
from inkset.conversation.errors import InksetError

Json = dict[str, Any]
_FILE = "inkset_file"
_IMAGE_BYTES = 1200 * BYTES_PER_TOKEN
_HISTORY_SHARE = 0.75  # of the window: the rest is for instructions, tools and the answer


class Memory:
    def __init__(self, agent: Agent[Any], request: Request) -> None:
        self._request = request
        self._source = _history_source(agent)
        fresh = AgentSession(session_id=request.conversation or None)
        # A copy, because a run that overflows is tried again from the same state.
        self._saved: Json = deepcopy(request.state["session"]) if request.state else fresh.to_dict()

    async def bounded(self, tokens: int, max_turns: int | None) -> AgentSession:
        """The saved session, told of the turns since, without the oldest turns that don't fit."""
        messages = self._messages(self._saved)
        for turn in self._request.since:
            answer = model_messages(turn.answer, opaque=False, ended=True)
            messages += [m.to_dict() for m in (await self._prompt(turn.prompt), *_native(answer))]
        prompt = (await self._prompt(self._request.prompt)).to_dict()
        room = tokens * BYTES_PER_TOKEN * _HISTORY_SHARE - _size([prompt])
        starts = [at for at, message in enumerate(messages) if _is_prompt(message)]
        first = len(messages)
        for start, end in list(pairwise([*starts, first]))[::-1][:max_turns]:
            if (room := room - _size(messages[start:end])) < 0:
                break
            first = start
        del messages[:first]
        return await self.resumed()

    def left_out(self) -> Json:
        """After `bounded`: the metadata that says where the context began, if not at the start."""
        history, kept = self._request.history, sum(map(_is_prompt, self._messages(self._saved)))
        if not history or (kept >= len(history) and history[0].parent is None):
            return {}
        return {"context_from": history[-kept:][0].id if kept else self._request.turn}

    async def resumed(self) -> AgentSession:
        for image in _images(self._messages(self._saved)):
            file = ours.Part("", "image", "", attributes={"file": _file_id(image)})
            data = b64encode(await self._request.read(file)).decode()
            image["uri"] = f"data:{image['media_type']};base64,{data}"
        return AgentSession.from_dict(self._saved)

    async def inputs(self) -> list[Message]:
        """The prompt, and the tool calls that a failed attempt finished."""
        done = model_messages(self._request.answer, opaque=False, ended=False)
        return [await self._prompt(self._request.prompt), *_native(done)]

    def saved(self, session: AgentSession) -> Json:
        """The store has each attached image already, so a turn's state only names it."""
        saved = session.to_dict()
        for image in _images(self._messages(saved)):
            del image["uri"]
        return saved

    def _messages(self, session: Json) -> list[Json]:
        messages: list[Json] = (
            session["state"].setdefault(self._source, {}).setdefault("messages", [])
        )
        return messages

    async def _prompt(self, prompt: ours.Message) -> Message:
        message = await user_message(prompt, self._request)
        ids = [part.attributes.get("file") for part in prompt.files if part.kind == "image"]
        images = [
            Content.from_data(image.data, image.media_type, additional_properties={_FILE: id})
            for image, id in zip(message.images, ids, strict=True)
        ]
        return Message("user", [*filter(None, [message.text]), *images])


def _history_source(agent: Agent[Any]) -> str:
    for provider in agent.context_providers:
        if isinstance(provider, InMemoryHistoryProvider) and provider.load_messages:
            return provider.source_id
        if isinstance(provider, HistoryProvider) and provider.load_messages:
            raise InksetError(
                "bad_config",
                f"{type(provider).__name__} would mix a conversation's branches. "
                "Inkset keeps the history: remove it, or give it load_messages=False.",
            )
    return InMemoryHistoryProvider.DEFAULT_SOURCE_ID


def _native(messages: Iterable[ModelMessage]) -> Iterator[Message]:
    for message in messages:
        text = "".join(part.text for part in message.parts if part.kind == "text")
        calls = [(part, part.call) for part in message.parts if part.call]
        asked = [Content.from_function_call(p.id, call.name, arguments=p.text) for p, call in calls]
        yield Message("assistant", [*filter(None, [text]), *asked])
        if calls:
            results = [Content.from_function_result(p.id, result=call.result) for p, call in calls]
            yield Message("tool", results)


def _is_prompt(message: Json) -> bool:
    kinds = {content["type"] for content in message["contents"]}
    return message["role"] == "user" and "function_approval_response" not in kinds


def _file_id(content: Json) -> Any:
    return content.get("additional_properties", {}).get(_FILE)


def _images(messages: list[Json]) -> list[Json]:
    return [content for message in messages for content in message["contents"] if _file_id(content)]


def _size(messages: list[Json]) -> int:
    contents = [content for message in messages for content in message["contents"]]
    sent = [
        [content.get(key, "") for key in ("text", "arguments", "result")] for content in contents
    ]
    images = sum(content["type"] == "data" for content in contents)
    return len(msgspec.json.encode(sent)) + images * _IMAGE_BYTES
