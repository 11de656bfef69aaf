"""The route table."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from inkset.server import api, discussion, users
from inkset.server.addresses import mount_path
from inkset.server.front_ends import ag_ui, ai_sdk
from inkset.server.openapi import openapi
from inkset.server.operations import routes_of
from inkset.server.replies import json_reply

OPERATIONS = [*discussion.OPERATIONS, *api.OPERATIONS, *users.OPERATIONS, *ag_ui.OPERATIONS]


def routes(*, ai_sdk_resume: bool = False) -> list[BaseRoute]:
    operations = [*OPERATIONS, *ai_sdk.operations(resumable=ai_sdk_resume)]

    async def describe(request: Request) -> Response:
        return json_reply(openapi(operations, mount_path(request)))

    return [*routes_of(operations), Route("/api/openapi.json", describe)]
