"""Which turns fit a model's context window, and the context that they make."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from inkset.agents.history import model_messages, user_message
from inkset.agents.model import Context, ModelMessage, ToolSchema, UserMessage
from inkset.conversation.agent import Request
from inkset.conversation.messages import Message, Part

# Prose has about four bytes to a token; code and other scripts have fewer.
BYTES_PER_TOKEN = 3
_IMAGE_BYTES = 1200 * BYTES_PER_TOKEN
_MESSAGE_BYTES = 5 * BYTES_PER_TOKEN
_MAX_RESERVE = 8192
_REFILL = 0.75
_CUT_NOTE = "\n[The rest was cut, to fit the context window.]"


class Window:
    """The history that one turn sends. It only shrinks, oldest whole turns first."""

    def __init__(
        self,
        request: Request,
        *,
        model: str,
        tokens: int,
        max_tokens: int | None,
        instructions: str,
        tools: Sequence[ToolSchema],
        images: bool,
    ) -> None:
        self.tokens = tokens
        self._request = request
        self._model = model
        self._max_tokens = max_tokens
        self._instructions = instructions
        self._tools = tools
        self._images = images
        self._fixed = _size(instructions) + len(msgspec.json.encode(tools)) + _cost(request.prompt)
        self._costs = [_cost(turn.prompt) + _cost(turn.answer) for turn in request.history]
        self._first = self._where_the_last_turn_began()
        self._result_limit: int | None = None

    @property
    def metadata(self) -> dict[str, Any]:
        values: dict[str, Any] = {"model": self._model, "context_window": self.tokens}
        history = self._request.history
        if self._first or (history and history[0].parent is not None):
            kept = history[self._first :]
            values["context_from"] = kept[0].id if kept else self._request.turn
        return values

    async def context(self, answer: Message) -> Context:
        """What the model is sent to go on with `answer`."""
        room = self._room() - _cost(answer)
        if sum(self._costs[self._first :]) > room:
            # With room to spare, the next turns begin alike, and the provider's cache holds.
            newest = self._costs[-1] if self._costs else 0
            self._keep(max(room * _REFILL, min(newest, room)))
        request = self._request
        messages: list[UserMessage | ModelMessage] = []
        for turn in request.history[self._first :]:
            messages.append(await user_message(turn.prompt, request, images=self._images))
            opaque = turn.answer.metadata.get("model") == self._model
            messages += model_messages(turn.answer, opaque=opaque, ended=True)
        messages.append(await user_message(request.prompt, request))
        for message in model_messages(answer, opaque=True, ended=False):
            messages.append(ModelMessage([self._shortened(part) for part in message.parts]))
        return Context(self._instructions, messages, self._tools)

    def shrink(self, answer: Message, tokens: int | None) -> bool:
        """After an overflow, send less. False if there is nothing to leave out."""
        self.tokens = min(self.tokens, tokens or self.tokens)
        sent = sum(self._costs[self._first :])
        self._keep(sent / 2)
        results = [len(p.call.result or "") for p in answer.parts if p.call]
        if results and (not sent or _cost(answer) > self._room()):
            share = min(self._room(), sum(results)) // (2 * len(results))
            self._result_limit = max(share, len(_CUT_NOTE))
        return bool(sent) or max(results, default=0) > (self._result_limit or 0)

    def _room(self) -> int:
        reserve = min(self._max_tokens or min(self.tokens // 4, _MAX_RESERVE), self.tokens // 2)
        return (self.tokens - reserve) * BYTES_PER_TOKEN - self._fixed

    def _keep(self, room: float) -> None:
        total = sum(self._costs[self._first :])
        while total > room and self._first < len(self._costs):
            total -= self._costs[self._first]
            self._first += 1

    def _where_the_last_turn_began(self) -> int:
        history = self._request.history
        last = history[-1].answer.metadata if history else {}
        if (last.get("model"), last.get("context_window")) != (self._model, self.tokens):
            return 0
        return next(
            (at for at, turn in enumerate(history) if turn.id == last.get("context_from")), 0
        )

    def _shortened(self, part: Part) -> Part:
        limit, call = self._result_limit, part.call
        if not (limit and call and call.result and len(call.result) > limit):
            return part
        return replace(part, call=replace(call, result=call.result[:limit] + _CUT_NOTE))


def _cost(message: Message) -> int:
    return _MESSAGE_BYTES + sum(map(_part_cost, message.parts))


def _part_cost(part: Part) -> int:
    match part.kind:
        case "image":
            return _IMAGE_BYTES
        case "file":
            return int(part.attributes.get("size", 0)) + 2 * _MESSAGE_BYTES
        case "reasoning" if not part.attributes:
            return 0
    result = 3 * _MESSAGE_BYTES + _size(part.call.result or "") if part.call else 0
    return _size(part.text) + result


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
