"""Runs a Microsoft Agent Framework agent."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Any

from inkset.agents.frameworks.adapter import DEFAULT_CONTEXT_WINDOW, Adapter, Events, Resources
from inkset.agents.frameworks.calls import Calls, approvals
from inkset.conversation import events as e
from inkset.conversation.agent import Request
from inkset.conversation.errors import InksetError, missing_extra

try:
    from agent_framework import Agent, Content, FunctionMiddleware, Message

    from inkset.agents.frameworks.maf_session import Memory
    from inkset.agents.frameworks.maf_updates import UpdateEvents
except ModuleNotFoundError as error:
    raise missing_extra("Microsoft Agent Framework", "maf") from error


class MafAgent(Adapter):
    """`make_agent` is called for each turn, so that no turn sees what another left in an agent."""

    def __init__(
        self,
        make_agent: Callable[[Request], Agent[Any]],
        *,
        max_turns: int | None = None,
        resources: Resources = (),
        context_window: int = DEFAULT_CONTEXT_WINDOW,
        require_finish: bool = True,
    ) -> None:
        super().__init__(resources, context_window, require_finish)
        if not callable(make_agent):
            message = "MafAgent takes a function that makes an agent: lambda request: Agent(…)."
            raise InksetError("bad_config", message)
        self._make_agent = make_agent
        self._max_turns = max_turns

    async def _run(self, request: Request, tokens: int) -> Events:
        agent = self._make_agent(request)
        memory = Memory(agent, request)
        if decisions := approvals(request.answer):
            calls = Calls(request.answer, request.state["calls"])
            session = await memory.resumed()
            asked = {id: Content.from_dict(request.state["asked"][id]) for id in decisions}
            answers = [
                asked[id].to_function_approval_response(yes) for id, yes in decisions.items()
            ]
            inputs = [Message("user", answers)]
        else:
            calls = Calls(request.answer)
            session = await memory.bounded(tokens, self._max_turns)
            inputs = await memory.inputs()
            yield e.Metadata({"context_window": tokens, **memory.left_out()})
        translate = UpdateEvents(calls, self._require_finish)
        # History that a service keeps could not be bounded, nor be told of a stopped turn.
        options = {"store": False} if getattr(agent.client, "STORES_BY_DEFAULT", False) else None
        if model := agent.default_options.get("model") or getattr(agent.client, "model", None):
            yield e.Metadata({"model": model})
        async with AsyncExitStack() as stack:
            stack.push_async_callback(agent.close)  # its MCP tools, but not a client that is shared
            stream = agent.run(
                inputs,
                stream=True,
                session=session,
                options=options,
                middleware=[_WholeCallsOnly(translate)],
            )
            async for update in await stack.enter_async_context(stream):
                for event in translate.of(update):
                    yield event
        for event in translate.end():
            yield event
        pause = {"calls": calls.ids, "asked": translate.asked} if translate.asked else {}
        request.save({"session": memory.saved(session), **pause})


class _WholeCallsOnly(FunctionMiddleware):
    """The framework runs a response's calls even if it was cut short, or they are broken."""

    def __init__(self, translate: UpdateEvents) -> None:
        self._translate = translate

    async def process(self, context: Any, call_next: Callable[[], Awaitable[None]]) -> None:
        if not self._translate.failure():
            await call_next()
