"""Runs a Pydantic AI agent."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from inkset.agents.frameworks.adapter import (
    DEFAULT_CONTEXT_WINDOW,
    Adapter,
    Events,
    Resources,
    window_for,
)
from inkset.agents.frameworks.calls import Calls, approvals
from inkset.agents.frameworks.failures import cut_stream
from inkset.agents.history import DECLINED
from inkset.agents.model import ModelMessage, UserMessage
from inkset.conversation import events as e
from inkset.conversation.agent import Request
from inkset.conversation.errors import InksetError, missing_extra

try:
    from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, ToolDenied
    from pydantic_ai import exceptions as failures
    from pydantic_ai import messages as ai
    from pydantic_ai.agent import AbstractAgent
    from pydantic_ai.capabilities import ReinjectSystemPrompt
    from pydantic_core import to_json

    from inkset.agents.frameworks.pydantic_parts import (
        ResponseEvents,
        native_messages,
        native_prompt,
        was_cut,
    )
except ModuleNotFoundError as error:
    raise missing_extra("Pydantic AI", "pydantic-ai") from error

AnyAgent = AbstractAgent[Any, Any]


class PydanticAgent(Adapter):
    """`agent` may be a function that makes one for a request. `deps` makes a run's dependencies."""

    def __init__(
        self,
        agent: AnyAgent | Callable[[Request], AnyAgent],
        *,
        deps: Callable[[Request], Any] | None = None,
        resources: Resources = (),
        context_window: int = DEFAULT_CONTEXT_WINDOW,
        require_finish: bool = True,
    ) -> None:
        held: Any = [*resources, agent] if isinstance(agent, AbstractAgent) else resources
        super().__init__(held, context_window, require_finish)
        self._agent = agent
        self._deps = deps

    async def _run(self, request: Request, tokens: int) -> Events:
        agent = self._agent if isinstance(self._agent, AbstractAgent) else self._agent(request)
        if decisions := approvals(request.answer):
            calls = Calls(request.answer, request.state["calls"])
            inputs = _resumed(request.state["messages"], calls, decisions)
        else:
            calls = Calls(request.answer)
            window = window_for(
                request, tokens, str(getattr(agent.model, "model_name", agent.model))
            )
            inputs = _begun((await window.context(request.answer)).messages)
            yield e.Metadata(window.metadata)
        try:
            async with agent.iter(
                **inputs,
                deps=self._deps(request) if self._deps else None,
                conversation_id=request.conversation or None,
                capabilities=[ReinjectSystemPrompt()],  # a rebuilt history has none
                infer_name=False,
            ) as run:
                async for node in run:
                    if Agent.is_model_request_node(node):
                        translate = ResponseEvents(calls)
                        async with node.stream(run.ctx) as stream:
                            async for happened in stream:
                                for event in translate.of(happened):
                                    yield event
                            if self._require_finish and was_cut(stream.response):
                                raise cut_stream()
                            for event in translate.end(stream.response):
                                yield event
                    elif Agent.is_call_tools_node(node):
                        async with node.stream(run.ctx) as activity:
                            async for happened in activity:
                                for event in _tool_events(happened, calls):
                                    yield event
        except (failures.AgentRunError, failures.UserError) as error:
            if failure := _explained(error):
                raise failure from None
            raise
        assert run.result
        if isinstance(output := run.result.output, DeferredToolRequests):
            for event in _questions(output, calls):
                yield event
            request.save({"calls": calls.ids, "messages": run.result.all_messages_json().decode()})
        elif output is not None and not isinstance(output, str):
            yield e.PartStarted("data", text=to_json(output).decode(), streaming=False)
        if decisions and request.saved is None:
            request.save(None)  # the paused run has served its purpose


def _explained(error: Exception) -> InksetError | None:
    match error:
        case failures.OutputTokenLimitExceeded():
            return InksetError("truncated", "The token limit came before the answer did.")
        case failures.ContentFilterError():
            return InksetError("provider_error", "The content filter held the answer back.")
        case (
            failures.UsageLimitExceeded()
            | failures.ToolRetriesExceeded()
            | failures.OutputRetriesExceeded()
        ):
            return InksetError("step_limit", error.message)
        case failures.UserError() if "DeferredToolRequests" in error.message:
            needs = "output_type=[str, DeferredToolRequests]"
            return InksetError("bad_config", f"To ask for approvals, the agent needs {needs}.")
    return None


def _begun(messages: Sequence[UserMessage | ModelMessage]) -> dict[str, Any]:
    """A run's arguments. The last message is no prompt if a failed attempt left tool results."""
    if isinstance(prompt := messages[-1], UserMessage):
        earlier = native_messages(messages[:-1])
        return {"user_prompt": native_prompt(prompt), "message_history": earlier}
    return {"message_history": native_messages(messages)}


def _resumed(messages: str, calls: Calls, decisions: dict[str, bool]) -> dict[str, Any]:
    results = DeferredToolResults()
    for key, id in calls.ids.items():
        if id in decisions:
            results.approvals[key] = decisions[id] or ToolDenied(DECLINED)
    history = ai.ModelMessagesTypeAdapter.validate_json(messages)
    return {"message_history": history, "deferred_tool_results": results}


def _tool_events(happened: object, calls: Calls) -> Iterator[e.Event]:
    match happened:
        case ai.ToolCallEvent(part=call) if id := calls.ids.get(call.tool_call_id):
            yield e.ToolCallReady(id)
        case ai.ToolResultEvent(part=result) if id := calls.ids.get(result.tool_call_id):
            text = result.model_response_str(wrap_if_error=False)
            yield e.ToolResult(id, text, result.outcome != "success")


def _questions(deferred: DeferredToolRequests, calls: Calls) -> Iterator[e.Event]:
    if deferred.calls:
        name = deferred.calls[0].tool_name
        raise InksetError("unsupported", f"{name} is an external tool, which Inkset cannot run.")
    for call in deferred.approvals:
        question = deferred.metadata.get(call.tool_call_id, {}).get("question", "")
        yield e.ApprovalRequested(calls.ids[call.tool_call_id], str(question))
