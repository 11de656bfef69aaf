"""The OpenAPI document, held against what the server really takes and gives."""

import json
import re
from base64 import b64encode
from contextlib import closing
from urllib.parse import urlencode

import pytest
from fastapi.openapi.models import OpenAPI
from jsonschema import Draft202012Validator

from inkset import App, new_id
from tests.node.backends import PNG, rich
from tests.support.agents import asker
from tests.support.chats import begin, fetch
from tests.support.processes import inkset
from tests.support.waiting import wait_until

CONVERSATION = "/api/conversations/{conversation}"
TURN = CONVERSATION + "/turns/{turn}"


async def agent(request):
    async for event in (asker if request.text == "ask" else rich)(request):
        yield event


class Checked:
    """Calls an operation, and checks both the request and the response against the document."""

    def __init__(self, url):
        self.url = url
        self.document = fetch(url, "GET", "/api/openapi.json").json()
        self.ids = {"conversation": new_id(), "turn": new_id(), "file": new_id(), "chat": "chat"}
        self.seen = set()

    def validator(self, schema):
        return Draft202012Validator({**schema, "components": self.document["components"]})

    def __call__(self, method, path, body=None, query=None, *, valid=True):
        operation = self.document["paths"][path][method.lower()]
        assert (body is not None) == ("requestBody" in operation)
        if body is not None:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            assert self.validator(schema).is_valid(body) == valid
        parameters = {each["name"]: each["schema"] for each in operation["parameters"]}
        in_path = {name: self.ids[name] for name in re.findall(r"{(\w+)}", path)}
        for name, value in {**in_path, **(query or {})}.items():
            self.validator(parameters[name]).validate(value)

        target = f"{path.format(**self.ids)}?{urlencode(query or {})}"
        with closing(begin(self.url, method, target, body)) as connection:
            response = connection.getresponse()
            data = b"" if path.endswith("/events") else response.read()
        status = str(response.status) if response.status < 400 else "default"
        self.seen.add((method.lower(), path, status))
        content = operation["responses"][status].get("content")
        if content is None:
            assert data == b""
        elif schema := content[response.headers.get_content_type()].get("schema"):
            self.validator(schema).validate(json.loads(data))
        assert valid or response.status == 400
        return json.loads(data) if response.headers.get_content_type().endswith("/json") else data

    def settled(self):
        return wait_until(lambda: (turn := self("GET", TURN))["state"] != "running" and turn)


@pytest.fixture
def api(serve):
    return Checked(serve(agent))


def test_it_is_valid_openapi_whose_references_all_resolve(api):
    OpenAPI.model_validate(api.document)
    schemas = api.document["components"]["schemas"]
    for schema in schemas.values():
        Draft202012Validator.check_schema(schema)
    assert set(re.findall(r'"#/components/schemas/(\w+)"', json.dumps(api.document))) == {*schemas}
    operations = [each for methods in api.document["paths"].values() for each in methods.values()]
    assert len({each["operationId"] for each in operations if each["summary"]}) == len(operations)


def test_it_describes_every_route_but_the_pages(api):
    prefixes = ("/api/", "/discussion", "/ag-ui", "/ai-sdk")
    routed = {
        (method.lower(), route.path_format)
        for route in App(agent).router.routes
        if route.path.startswith(prefixes)
        for method in route.methods - {"HEAD"}
    }
    paths = api.document["paths"]
    described = {(method, path) for path in paths for method in paths[path]}
    assert routed - described == {("get", "/api/openapi.json")}


def test_every_operation_answers_as_it_is_described(api, store):
    api("GET", "/api/health")
    api("GET", "/api/accepts")
    assert api("GET", TURN)["error"]["code"] == "not_found"
    prompt = {"text": "Hi", "attachments": [{"name": "a.png", "data": b64encode(PNG).decode()}]}
    api("PUT", TURN, prompt)
    api("PUT", TURN, prompt)
    parts = api.settled()["answer"]["parts"]
    [api.ids["file"]] = [part["attributes"]["file"] for part in parts if part["kind"] == "image"]
    assert api("GET", CONVERSATION + "/files/{file}", query={"name": "a.png"}) == PNG

    api.ids["turn"] = new_id()
    api("PUT", TURN, {"text": "ask", "parent": None})
    api.settled()
    api("POST", TURN + "/decisions", {"call_id": "ask", "approved": True})
    api("POST", TURN + "/stop")
    api("PATCH", CONVERSATION, {"title": "Named"})
    api("GET", CONVERSATION, query={"before": 10_000})
    api("GET", CONVERSATION + "/events")
    for format in ("markdown", "json"):
        api("GET", CONVERSATION + "/export", query={"format": format})
    assert api("GET", "/api/conversations", query={"q": "Hi"})["conversations"]
    api("DELETE", CONVERSATION)

    for path in ("/discussion", "/discussion/flux"):
        api("POST", path, {"sessionId": new_id(), "message": "Hi"})
    message = {"id": "u", "role": "user", "content": "Hi"}
    api("POST", "/ag-ui", {"threadId": "t", "runId": "r", "messages": [message]})
    message = {"id": "u", "role": "user", "parts": [{"type": "text", "text": "ask"}]}
    api("POST", "/ai-sdk", {"id": "chat", "messages": [message]})
    api("GET", "/ai-sdk/{chat}/stream")
    api("POST", "/ai-sdk/{chat}/stop")
    api("GET", "/ai-sdk/{chat}/stream")

    token = inkset("token", "add", "ada", "--store", store, text=True).stdout
    api("POST", "/api/session", {"token": token})
    api("DELETE", "/api/session")
    promised = {
        (method, path, status)
        for path, methods in api.document["paths"].items()
        for method, operation in methods.items()
        for status in operation["responses"]
        if status != "default"
    }
    assert promised - api.seen == set()


def test_a_body_that_the_document_forbids_is_refused(api):
    for method, path, body in [
        ("PUT", TURN, {"text": 1}),
        ("PATCH", CONVERSATION, {}),
        ("POST", TURN + "/decisions", {"call_id": "a", "approved": "yes"}),
        ("POST", "/discussion", {"sessionId": new_id(), "message": "x" * 4097}),
        ("POST", "/ag-ui", {"threadId": "t", "messages": []}),
        ("POST", "/ai-sdk", {"id": "chat", "messages": [], "trigger": "guess"}),
    ]:
        assert api(method, path, body, valid=False)["error"]["code"] == "bad_request"
