"""A route that describes itself, for the OpenAPI document."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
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


def routes_of(operations: Iterable[Operation]) -> list[Route]:
    """One for each path, so that a 405 names all the methods that the path allows."""
    paths: dict[str, dict[str, Endpoint]] = {}
    for each in operations:
        endpoints = paths.setdefault(each.path, {})
        endpoints[each.method] = each.endpoint
        if each.method == "GET" and each.reply != EVENT_STREAM:  # whose HEAD would never end
            endpoints["HEAD"] = each.endpoint
    return [_route(path, endpoints) for path, endpoints in paths.items()]


def _route(path: str, endpoints: Mapping[str, Endpoint]) -> Route:
    async def answer(request: Request) -> Response:
        return await endpoints[request.method](request)

    route = Route(path, answer)
    route.methods = set(endpoints)  # its constructor would add HEAD to any GET
    return route
