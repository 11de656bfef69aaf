"""`/ai-sdk`: what the AI SDK's chat asks for. Leaving stops the turn, unless it is resumable."""

from typing import Literal

from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response

from inkset.conversation.backend import Prompt
from inkset.conversation.errors import InksetError
from inkset.conversation.messages import PART_SEPARATOR
from inkset.conversation.turns import Turn
from inkset.engine.account import Account
from inkset.server.front_ends import asks, ids
from inkset.server.front_ends.ai_sdk_chunks import AiSdkChunks
from inkset.server.front_ends.exchange import Ask, Exchange
from inkset.server.operations import EVENT_STREAM, Operation
from inkset.server.replies import PRIVATE
from inkset.server.requests import account_of, read_json
from inkset.server.streams import Stream

_HEADERS = {"x-vercel-ai-ui-message-stream": "v1"}
_CHAT = "/ai-sdk/{chat:path}"  # the client's own id, which may hold a slash


class AiSdkApproval(Struct):
    id: str
    approved: bool | None = None


class AiSdkPart(Struct):
    type: str
    text: str = ""
    url: str = ""
    filename: str | None = None
    state: str | None = None
    approval: AiSdkApproval | None = None


class AiSdkMessage(Struct):
    id: str
    role: str
    parts: list[AiSdkPart]

    @property
    def text(self) -> str:
        return PART_SEPARATOR.join(part.text for part in self.parts if part.type == "text")

    def prompt(self) -> Prompt:
        parts = [part for part in self.parts if part.type == "file"]
        files = [asks.attachment(part.filename or "file", part.url) for part in parts]
        return Prompt(self.text, attachments=files)

    def decisions(self) -> asks.Decisions:
        # Only the decision is read: the arguments that run are the stored ones.
        answered = [part.approval for part in self.parts if part.state == "approval-responded"]
        return {ids.Approval.named(each.id): bool(each.approved) for each in answered if each}


class AiSdkInput(Struct, rename="camel"):
    id: str
    messages: list[AiSdkMessage]
    trigger: Literal["submit-message", "regenerate-message"] = "submit-message"
    message_id: str | None = None

    def ask(self) -> Ask:
        again, last = self.trigger == "regenerate-message", self.messages[-1:]
        named = [message for message in self.messages if message.id == self.message_id] or last
        if named and not again and (decisions := named[0].decisions()):
            return decisions
        if not last or last[0].role != "user":
            message = "`messages` ends with neither a user message nor an answer to an approval."
            raise InksetError("bad_request", message)
        asked = last[0]
        history = [asks.Said(each.id, each.role, each.text) for each in self.messages[:-1]]
        # An edit reuses its message's id, and a bare regenerate has nothing of its own.
        unnamed = self.message_id == asked.id or (again and not self.message_id)
        attempt = None if unnamed else self.message_id or ""
        return asks.Question(asked.id, asked.prompt(), history, attempt, again)


async def resume_ai_sdk(request: Request) -> Response:
    """The answer that is under way, from its start, or 204. Leaving it stops nothing."""
    account, chat = account_of(request), request.path_params["chat"]
    if not (turns := await _unfinished(account, ids.conversation_id(chat))):
        return Response(status_code=204, headers=PRIVATE)
    frames = Exchange(request, account, chat).frames(turns[-1], AiSdkChunks, leaving_stops=False)
    return Stream(frames, headers=_HEADERS)


async def stop_ai_sdk(request: Request) -> Response:
    """Stop the answer that is under way, and withdraw the prompts that wait behind it."""
    account, conversation = account_of(request), ids.conversation_id(request.path_params["chat"])
    for turn in reversed(await _unfinished(account, conversation)):
        await account.stop(conversation, turn.id)
    return Response(status_code=204)


async def _unfinished(account: Account, conversation: str) -> list[Turn]:
    try:
        return [turn for turn in (await account.snapshot(conversation)).turns if not turn.ended]
    except InksetError as error:
        if error.code != "not_found":
            raise
        return []


def operations(*, resumable: bool) -> list[Operation]:
    async def send_ai_sdk(request: Request) -> Response:
        """A UI message stream: for a new prompt, an edit, a regenerate, or decisions."""
        account, given = account_of(request), await read_json(request, AiSdkInput)
        exchange = Exchange(request, account, given.id)
        frames = exchange.frames(given.ask(), AiSdkChunks, leaving_stops=not resumable)
        return Stream(frames, headers=_HEADERS)

    return [
        Operation("POST", "/ai-sdk", send_ai_sdk, body=AiSdkInput, reply=EVENT_STREAM),
        Operation("GET", f"{_CHAT}/stream", resume_ai_sdk, reply=EVENT_STREAM, statuses=(200, 204)),
        Operation("POST", f"{_CHAT}/stop", stop_ai_sdk, statuses=(204,)),
    ]
