"""The built-in agent: a model, its instructions, and the loop that runs its tools."""

import asyncio
import os
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping
from contextlib import AsyncExitStack, aclosing
from typing import Any

from inkset.agents.draft import Draft
from inkset.agents.mcp.config import McpConfig, servers_in
from inkset.agents.mcp.tools import tools_of
from inkset.agents.model import ContextOverflow, Model, Settings, Traits
from inkset.agents.providers import check_name, model_named
from inkset.agents.reentrant import Reentrant
from inkset.agents.tools.functions import Tool
from inkset.agents.tools.running import DEFAULT_TIMEOUT
from inkset.agents.tools.toolbox import Toolbox
from inkset.agents.tracing import ModelTrace
from inkset.agents.window import BYTES_PER_TOKEN, Window
from inkset.conversation import events as e
from inkset.conversation.agent import Capacity, Request
from inkset.conversation.errors import InksetError
from inkset.conversation.messages import Part

_DEFAULTS = Settings()


class Assistant(Reentrant):
    """An agent for any model. Building one does no I/O. `docs/models.md` has the options."""

    def __init__(
        self,
        model: str | Model | None = None,
        *,
        instructions: str | None = None,
        tools: Iterable[Callable[..., Any]] = (),
        mcp: McpConfig | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        temperature: float | None = None,
        max_tokens: int | None = None,
        context_window: int | None = None,
        max_steps: int = 20,
        tool_timeout: float | None = DEFAULT_TIMEOUT,
        first_token_timeout: float = _DEFAULTS.first_token_timeout,
        silence_timeout: float = _DEFAULTS.silence_timeout,
        retries: int = _DEFAULTS.retries,
        headers: Mapping[str, str] | None = None,
        extra_body: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        model = model or os.environ.get("INKSET_MODEL") or "local"
        self.name = model if isinstance(model, str) else type(model).__name__
        if isinstance(model, str):
            check_name(model, base_url)
        _check_positive(
            max_tokens=max_tokens,
            context_window=context_window,
            max_steps=max_steps,
            tool_timeout=tool_timeout,
            first_token_timeout=first_token_timeout,
            silence_timeout=silence_timeout,
        )
        self._given_model = model
        self._settings = Settings(
            base_url=base_url,
            api_key=api_key,
            temperature=temperature,
            max_tokens=max_tokens,
            first_token_timeout=first_token_timeout,
            silence_timeout=silence_timeout,
            retries=max(0, retries),
            headers=headers or {},
            extra_body=extra_body or {},
        )
        self._instructions = instructions or ""
        self._tools = _as_tools(tools)
        self._mcp = mcp
        self._context_window = context_window
        self._window_from_overflow: int | None = None
        self._max_steps = max_steps
        self._tool_timeout = tool_timeout
        self._traits = Traits()

    async def _open(self, stack: AsyncExitStack) -> None:
        self._servers = servers_in(self._mcp)
        starts = map(stack.enter_async_context, self._servers)
        for outcome in await asyncio.gather(*starts, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
        model = self._given_model
        if isinstance(model, str):
            model = model_named(model, self._settings, self._context_window)
        self._model = model
        await stack.enter_async_context(self._model)
        self._traits = await self._model.traits()

    async def capacity(self) -> Capacity:
        return Capacity(self._window_tokens() * BYTES_PER_TOKEN, self._traits.images)

    async def __call__(self, request: Request) -> AsyncGenerator[e.Event | str, None]:
        async with self:
            self._traits = await self._model.traits()
            toolbox = self._toolbox()
            self._refuse_what_the_model_cannot_take(request, toolbox)
            window, draft = self._window(request, toolbox), Draft(request)
            calls = [part for part in draft.answer.parts if _is_decided(part)]
            steps, shrunk, told = 0, False, None
            while True:
                if calls:
                    async with aclosing(toolbox.answer(calls)) as results:
                        async for result in results:
                            yield draft.apply(result)
                    calls = []
                    for _ in [part for part in draft.step_parts if part.streaming]:
                        yield draft.apply(e.PartCompleted())  # or the next step would add to it
                if draft.answer.undecided:
                    return
                if steps == self._max_steps:
                    message = f"The model was still calling tools after {steps} steps."
                    raise InksetError("step_limit", f"{message} Retry to let it go on.")

                context = await window.context(draft.answer)
                if (metadata := window.metadata) != told:
                    yield e.Metadata(told := metadata)
                draft.begin_step()
                keep, begun = draft.texts.append, False
                try:
                    with ModelTrace(self.name, self._settings, context, draft) as trace:
                        # Every delta passes here, so this loop is not a generator of its own.
                        async with aclosing(self._model.stream(context)) as events:
                            async for event in events:
                                begun = begun or trace.began_with(event)
                                if isinstance(event, str):
                                    keep(event)
                                    yield event
                                elif adopted := draft.adopt(event):
                                    yield adopted
                except ContextOverflow as overflow:
                    tokens = overflow.context_window
                    self._window_from_overflow = tokens or self._window_from_overflow
                    if shrunk or draft.step_parts or not window.shrink(draft.answer, tokens):
                        raise
                    shrunk = True
                    continue
                steps, shrunk = steps + 1, False

                if not (calls := draft.end_step()):
                    if draft.finish:
                        yield e.Finish(draft.finish)
                    return

    def _toolbox(self) -> Toolbox:
        taken = [tool.schema.name for tool in self._tools]
        return Toolbox([*self._tools, *tools_of(self._servers, taken)], self._tool_timeout)

    def _window(self, request: Request, toolbox: Toolbox) -> Window:
        return Window(
            request,
            model=self.name,
            tokens=self._window_tokens(),
            max_tokens=self._settings.max_tokens,
            instructions=self._instructions,
            tools=toolbox.schemas,
            images=self._traits.images,
        )

    def _window_tokens(self) -> int:
        known = (self._context_window, self._traits.context_window, self._window_from_overflow)
        return min(filter(None, known), default=self._traits.assumed_window)

    def _refuse_what_the_model_cannot_take(self, request: Request, toolbox: Toolbox) -> None:
        if toolbox.schemas and not self._traits.tools:
            message = f"{self.name} cannot use tools. Choose a model that can, or give it none."
            raise InksetError("unsupported", message)
        for part in request.prompt.files:
            if part.kind == "image" and not self._traits.images:
                name = part.attributes.get("name")
                raise InksetError("unsupported", f"{self.name} cannot see images, such as {name}.")


def _is_decided(part: Part) -> bool:
    return bool(part.call and part.call.approved is not None and part.call.result is None)


def _as_tools(functions: Iterable[Callable[..., Any]]) -> list[Tool]:
    tools: dict[str, Tool] = {}
    for function in functions:
        tool = function if isinstance(function, Tool) else Tool(function)
        if tools.setdefault(tool.schema.name, tool) is not tool:
            raise InksetError("bad_config", f"Two tools are named {tool.schema.name}.")
    return list(tools.values())


def _check_positive(**options: float | None) -> None:
    for name, value in options.items():
        if value is not None and not value > 0:
            raise InksetError("bad_config", f"{name} must be more than 0, not {value}.")
