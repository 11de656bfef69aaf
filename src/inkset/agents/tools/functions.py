"""A plain typed function as a tool."""

import inspect
import re
from collections.abc import Callable
from functools import partial
from typing import Any, overload

from inkset.agents.model import ToolSchema
from inkset.agents.tools.running import call_function
from inkset.agents.tools.signatures import signature_of
from inkset.conversation.errors import InksetError

Approval = bool | str | Callable[..., bool | str | None]
"""Whether to ask first, or the question to ask, or a function of the arguments that says so."""

MAX_NAME = 64
NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")


class Tool:
    """A function with what the model is told of it. It can still be called as the function."""

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        description: str | None = None,
        approval: Approval = False,
        timeout: float | None = None,
    ) -> None:
        inner = function.func if isinstance(function, partial) else function
        name = name or str(getattr(inner, "__name__", type(inner).__name__))
        try:
            if NOT_IN_A_NAME.search(name) or len(name) > MAX_NAME:
                raise TypeError(f"a name is up to {MAX_NAME} letters, digits, _ and -")
            if inspect.isasyncgenfunction(inner) or inspect.isgeneratorfunction(inner):
                raise TypeError("it is a generator; return a result, and call report_progress")
            parameters, self.validate = signature_of(function)
        except (TypeError, NameError) as error:
            raise InksetError("bad_config", f"{name} cannot be a tool: {error}.") from error
        self.schema = ToolSchema(name, description or inspect.getdoc(inner) or "", parameters)
        self.timeout = timeout
        self._function = function
        self._approval = approval

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    def question(self, arguments: dict[str, Any]) -> str | None:
        """What to ask before a call, if anything."""
        asks = self._approval(**arguments) if callable(self._approval) else self._approval
        if not asks:
            return None
        return asks if isinstance(asks, str) else f"Run {self.schema.name}?"

    async def run(self, arguments: dict[str, Any]) -> Any:
        return await call_function(self._function, **arguments)


@overload
def tool(function: Callable[..., Any], /) -> Tool: ...
@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    approval: Approval = False,
    timeout: float | None = None,
) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """A decorator for a function that needs more than the defaults."""
    return Tool(function, **options) if function else partial(Tool, **options)
