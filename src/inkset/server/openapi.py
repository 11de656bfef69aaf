"""The OpenAPI document of a list of operations."""

from collections.abc import Iterable
from inspect import getdoc
from typing import Any

import msgspec
from starlette.routing import compile_path

from inkset.conversation.wire import ErrorReply
from inkset.server.operations import Operation

_ID = {"type": "string", "pattern": "^[0-9a-fA-F]{32}$"}
_OTHER_PARAMETERS = {"chat": {"type": "string", "minLength": 1}}  # an id of the client's own


def _path_parameter(name: str) -> dict[str, Any]:
    schema = _OTHER_PARAMETERS.get(name, _ID)
    return {"name": name, "in": "path", "required": True, "schema": schema}


def openapi(operations: Iterable[Operation], base: str) -> dict[str, Any]:
    components: dict[str, Any] = {}

    def schema(shape: Any) -> dict[str, Any]:
        (made,), named = msgspec.json.schema_components(
            [shape], ref_template="#/components/schemas/{name}"
        )
        components.update(named)
        return made

    def content(shape: Any) -> dict[str, Any]:
        if isinstance(shape, tuple):
            return {"content": {media_type: {} for media_type in shape}}
        return {"content": {"application/json": {"schema": schema(shape)}}} if shape else {}

    paths: dict[str, Any] = {}
    for each in operations:
        _, path, ids = compile_path(each.path)
        described: dict[str, Any] = {
            "operationId": each.endpoint.__name__,
            "summary": getdoc(each.endpoint),
            "parameters": [
                *map(_path_parameter, ids),
                *(
                    {"name": name, "in": place, "schema": schema(shape)}
                    for place, shapes in (("query", each.query), ("header", each.headers))
                    for name, shape in shapes.items()
                ),
            ],
            "responses": {
                **{
                    str(s): {"description": "Done", **content(None if s == 204 else each.reply)}
                    for s in each.statuses
                },
                "default": {"description": "Refused or failed", **content(ErrorReply)},
            },
        }
        if each.body:
            described["requestBody"] = {"required": True, **content(each.body)}
        paths.setdefault(path, {})[each.method.lower()] = described
    return {
        "openapi": "3.1.0",
        "info": {"title": "Inkset", "version": "1"},
        "servers": [{"url": base or "/"}],
        "security": [{}, {"token": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
