"""A reply's steps, spelled as OpenAI's chat completion chunks."""

import itertools
import json
from collections.abc import Iterator
from typing import Any

from inkset.testing.script import Call, Reasoning, Step


class Chunks:
    """Of one completion. `numbers` keeps ids apart from those of the model's other completions."""

    def __init__(self, model: object, numbers: Iterator[int]) -> None:
        self._numbers = numbers
        self._calls = itertools.count()
        self._head = {
            "id": f"chatcmpl-{next(numbers)}",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": model,
        }

    def start(self) -> bytes:
        return self._chunk({"role": "assistant", "content": ""})

    def of(self, step: Step) -> Iterator[bytes]:
        match step:
            case bytes():
                yield step
            case dict():
                yield self._chunk(step)
            case str():
                yield self._chunk({"content": step})
            case Reasoning(text):
                yield self._chunk({"reasoning_content": text})
            case Call(name, arguments, id):
                index, id = next(self._calls), f"call_{next(self._numbers)}" if id is None else id
                text = arguments if isinstance(arguments, str) else json.dumps(arguments)
                function = {"name": name, "arguments": ""}
                yield self._call_chunk(index, id=id, type="function", function=function)
                for half in (text[: len(text) // 2], text[len(text) // 2 :]):
                    yield self._call_chunk(index, function={"arguments": half})

    def end(self, finish: str, read: int, written: int) -> bytes:
        usage = {"prompt_tokens": read, "completion_tokens": written}
        report = self._event(choices=[], usage={**usage, "total_tokens": read + written})
        return self._chunk({}, finish) + report + b"data: [DONE]\n\n"

    def _call_chunk(self, index: int, **fields: Any) -> bytes:
        return self._chunk({"tool_calls": [{"index": index, **fields}]})

    def _chunk(self, delta: dict[str, Any], finish: str | None = None) -> bytes:
        return self._event(choices=[{"index": 0, "delta": delta, "finish_reason": finish}])

    def _event(self, **fields: Any) -> bytes:
        return b"data: %s\n\n" % json.dumps(self._head | fields, separators=(",", ":")).encode()
