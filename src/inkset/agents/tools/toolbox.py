"""Takes a model's calls to their results: checks them, asks for approvals, and runs the rest."""

from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import aclosing
from functools import partial
from typing import Any, Protocol

from inkset.agents.history import DECLINED
from inkset.agents.model import ToolSchema
from inkset.agents.text import encodable, is_json_object
from inkset.agents.tools.running import Job, ToolError, log, run_jobs
from inkset.conversation import events as e
from inkset.conversation.messages import Part

_QUOTED = 300


class Callee(Protocol):
    """A Python tool or an MCP server's."""

    schema: ToolSchema
    timeout: float | None

    def validate(self, text: str, /) -> dict[str, Any]: ...

    def question(self, arguments: dict[str, Any]) -> str | None: ...

    async def run(self, arguments: dict[str, Any]) -> Any: ...


class Toolbox:
    def __init__(self, tools: Iterable[Callee], timeout: float | None) -> None:
        self._tools = {tool.schema.name: tool for tool in tools}
        self._timeout = timeout
        self.schemas = [tool.schema for tool in self._tools.values()]

    async def answer(self, calls: Sequence[Part]) -> AsyncGenerator[e.Event, None]:
        """A result or a request for approval for each call: new ones, or ones just decided."""
        jobs = []
        for part in calls:
            assert part.call
            name, state, approved = part.call.name, part.call.state, part.call.approved
            if state == "declined":
                yield e.ToolResult(part.id, DECLINED, failed=True)
                continue
            if state == "preparing":
                yield e.ToolCallReady(part.id)
            try:
                tool, arguments = self._checked(name, encodable(part.text))
                question = None if approved else _question(tool, arguments)
            except ToolError as error:
                yield e.ToolResult(part.id, encodable(str(error)), failed=True)
                continue
            if question:
                yield e.ApprovalRequested(part.id, question)
            else:
                timeout = tool.timeout or self._timeout
                jobs.append(Job(part.id, name, partial(tool.run, arguments), timeout, part.text))
        async with aclosing(run_jobs(jobs)) as events:
            async for event in events:
                yield event

    def _checked(self, name: str, text: str) -> tuple[Callee, dict[str, Any]]:
        if (tool := self._tools.get(name)) is None:
            known = ", ".join(self._tools) or "none"
            raise ToolError(f"There is no tool named {name!r}. The tools are: {known}.")
        text = text if text.strip() else "{}"
        if not is_json_object(text):
            raise ToolError(
                f"The arguments were not a valid JSON object, so nothing ran: {text[:_QUOTED]}"
            )
        try:
            return tool, tool.validate(text)
        except Exception as error:  # a type's own validator may raise anything
            raise ToolError(f"The arguments were not valid, so nothing ran: {error}") from None


def _question(tool: Callee, arguments: dict[str, Any]) -> str | None:
    try:
        return tool.question(arguments)
    except Exception as error:
        log.exception("The approval rule of %s raised an exception", tool.schema.name)
        raise ToolError(f"The call's approval rule failed, so nothing ran: {error}") from None
