"""Runs a LangGraph graph whose state has `messages`."""

import json
from base64 import b64decode, b64encode
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from contextlib import aclosing
from typing import Any, cast

from inkset.agents.frameworks.adapter import (
    DEFAULT_CONTEXT_WINDOW,
    Adapter,
    Events,
    Resources,
    window_for,
)
from inkset.agents.frameworks.calls import Calls
from inkset.agents.model import ModelMessage, UserMessage
from inkset.conversation import events as e
from inkset.conversation.agent import Request
from inkset.conversation.errors import InksetError, missing_extra
from inkset.conversation.turns import new_id

try:
    from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
    from langgraph.errors import GraphRecursionError
    from langgraph.pregel import Pregel

    from inkset.agents.frameworks.langchain_messages import MessageEvents
except ModuleNotFoundError as error:
    raise missing_extra("LangGraph", "langgraph") from error

Graph = Pregel[Any, Any, Any, Any]


class LangGraphAgent(Adapter):
    """`graph` may be a function that makes one for a request. `context` makes a run's context."""

    def __init__(
        self,
        graph: Graph | Callable[[Request], Graph],
        *,
        context: Callable[[Request], Any] | None = None,
        max_steps: int = 50,
        resources: Resources = (),
        context_window: int = DEFAULT_CONTEXT_WINDOW,
        require_finish: bool = True,
    ) -> None:
        super().__init__(resources, context_window, require_finish)
        self._graph = graph
        self._context = context
        self._max_steps = max_steps

    async def _run(self, request: Request, tokens: int) -> Events:
        graph = self._graph if isinstance(self._graph, Pregel) else self._graph(request)
        if graph.checkpointer:  # a thread is a line, and a conversation is a tree
            graph = graph.copy({"checkpointer": None})
        window = window_for(request, tokens)
        messages = list(_native((await window.context(request.answer)).messages))
        yield e.Metadata({key: value for key, value in window.metadata.items() if value})
        values = {**_restored(request.state), "messages": messages}
        translate = MessageEvents(Calls(request.answer), self._require_finish)
        stream = graph.astream(
            values,
            {"recursion_limit": self._max_steps},
            context=self._context(request) if self._context else None,
            stream_mode=["messages", "values", "custom"],
            subgraphs=True,
        )
        try:
            async with aclosing(cast("AsyncGenerator[Any, None]", stream)) as items:
                async for subgraph, mode, item in items:
                    if mode == "messages":
                        for event in translate.of(item[0]):
                            yield event
                    elif mode == "custom" and isinstance(item, e.Event):
                        yield item
                    elif mode == "values" and not subgraph:
                        values = item if isinstance(item, dict) else dict(vars(item))
                        if "__interrupt__" in values:
                            message = "The graph called interrupt(), which Inkset cannot resume."
                            raise InksetError("unsupported", message)
        except GraphRecursionError:
            message = f"The graph had not ended after {self._max_steps} steps."
            raise InksetError("step_limit", message) from None
        if kept := {key: value for key, value in values.items() if key != "messages"}:
            format, data = JsonPlusSerializer().dumps_typed(kept)
            request.save([format, b64encode(data).decode()])


def _restored(state: list[str] | None) -> dict[str, Any]:
    return JsonPlusSerializer().loads_typed((state[0], b64decode(state[1]))) if state else {}


def _native(messages: Iterable[UserMessage | ModelMessage]) -> Iterator[BaseMessage]:
    """Each has an id, by which LangGraph knows not to stream it again."""
    for message in messages:
        if isinstance(message, UserMessage):
            yield HumanMessage(_content(message), id=new_id())
            continue
        text = "".join(part.text for part in message.parts if part.kind == "text")
        calls = [(part, part.call) for part in message.parts if part.call]
        asked = [{"id": p.id, "name": call.name, "args": json.loads(p.text)} for p, call in calls]
        yield AIMessage(text, tool_calls=asked, id=new_id())
        for part, call in calls:
            status = "error" if call.state == "failed" else "success"
            yield ToolMessage(
                call.result, tool_call_id=part.id, name=call.name, status=status, id=new_id()
            )


def _content(message: UserMessage) -> str | list[Any]:
    images = [
        {"type": "image", "base64": b64encode(image.data).decode(), "mime_type": image.media_type}
        for image in message.images
    ]
    text = [{"type": "text", "text": message.text}] if message.text else []
    return [*text, *images] if images else message.text
