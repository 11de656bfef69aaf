"""A route that describes itself, for the OpenAPI document."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

Endpoint = Callable[[Request], Awaitable[Response]]
EVENT_STREAM = ("text/event-stream",)


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    endpoint: Endpoint
    body: Any = None
    reply: Any = None
    """A type that is sent as JSON, a tuple of other media types, or None for no content."""
    query: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, Any] = field(default_factory=dict)
    statuses: tuple[int, ...] = (200,)

    @property
    def route(self) -> Route:
        route = Route(self.path, self.endpoint, methods=[self.method])
        if self.reply == EVENT_STREAM:
            route.methods = {self.method}  # Starlette adds HEAD, which would never end
        return route
