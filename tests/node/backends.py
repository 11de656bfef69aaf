"""What the tests of both stock clients put behind the server, and how they look at its store."""

import base64
import hashlib

import httpx

import inkset
from inkset import Assistant
from inkset.agents.tools import tool

PNG = b"\x89PNG\r\n\x1a\n" + bytes(16)
AWKWARD = ["  two\r\n", "data: x\n\n", "\u2028 é ", "👩‍👩‍👧", '"\\ </script>\x00']


def encoded(data):
    return base64.b64encode(data).decode()


def assistant(model, *tools):
    return Assistant("openai:scripted", base_url=model.url, tools=tools, retries=0)


def weather(city: str) -> dict:
    """Today's weather."""
    return {"city": city, "degrees": 21}


def payer(paid):
    @tool(approval="Pay it?")
    def pay(amount: int) -> str:
        paid.append(amount)
        return f"Paid {amount}"

    return pay


async def rich(request):
    yield inkset.Plan(["Look"])
    yield inkset.StepStarted("Look")
    yield inkset.Citation("Manual", "https://example.com/manual")
    yield inkset.Citation("Trap", "javascript:alert(1)")
    yield inkset.file_part("dot.png", PNG)
    yield inkset.PartStarted("code", "code", {"language": "py"})
    yield inkset.TextDelta("print(1)", "code")
    yield inkset.PartCompleted("code")
    yield inkset.Custom("acme:quota", {"left": 3})
    yield inkset.StepEnded("Look")
    yield inkset.FollowUps(["More?"])


async def reads_files(request):
    for part in request.prompt.files:
        yield f"{part.attributes['name']} {part.kind} {len(await request.read(part))};"


def conversation_url(url, their_id):
    return f"{url}/api/conversations/{hashlib.sha256(their_id.encode()).hexdigest()[:32]}"


def stored_turns(url, their_id):
    return httpx.get(conversation_url(url, their_id)).raise_for_status().json()["turns"]


def stored_states(url, their_id):
    return [turn["state"] for turn in stored_turns(url, their_id)]


def seen(received):
    """The texts of a model's context."""
    return [message["content"] for message in received.messages]
