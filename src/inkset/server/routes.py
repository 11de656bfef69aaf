"""The route table."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from inkset.server import api, discussion, users
from inkset.server.operations import openapi
from inkset.server.replies import json_reply

OPERATIONS = [*discussion.OPERATIONS, *api.OPERATIONS, *users.OPERATIONS]


async def describe(request: Request) -> Response:
    return json_reply(openapi(OPERATIONS, request.scope.get("root_path", "")))


def routes() -> list[BaseRoute]:
    return [*(operation.route for operation in OPERATIONS), Route("/api/openapi.json", describe)]
