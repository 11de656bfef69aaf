"""`/ag-ui`: what an AG-UI client's run asks for. Leaving stops the turn."""

from functools import partial
from typing import Any, Literal

from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response

from inkset.conversation.backend import Attachment, Prompt
from inkset.conversation.errors import InksetError
from inkset.conversation.messages import PART_SEPARATOR
from inkset.server.front_ends import asks, ids
from inkset.server.front_ends.ag_ui_events import AgUiEvents, Run
from inkset.server.front_ends.exchange import Ask, Exchange
from inkset.server.operations import EVENT_STREAM, Operation
from inkset.server.requests import account_of, read_json
from inkset.server.streams import Stream


class AgUiSource(Struct):
    type: str
    value: str


class AgUiPart(Struct):
    type: str
    text: str = ""
    source: AgUiSource | None = None
    metadata: Any = None

    def attachment(self) -> Attachment:
        given = self.metadata.get("filename") if isinstance(self.metadata, dict) else None
        name = str(given or self.type)
        if self.source is None:
            raise InksetError("bad_request", f"The content part {name[:255]!r} has no `source`.")
        inline = "data:;base64," if self.source.type == "data" else ""
        return asks.attachment(name, inline + self.source.value)


class AgUiCall(Struct):
    id: str


class AgUiMessage(Struct, rename="camel"):
    id: str
    role: str
    content: str | list[AgUiPart] | dict[str, Any] | None = None
    tool_calls: list[AgUiCall] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return PART_SEPARATOR.join(part.text for part in self.content if part.type == "text")
        return self.content if isinstance(self.content, str) else ""

    def prompt(self) -> Prompt:
        parts = self.content if isinstance(self.content, list) else []
        files = [part.attachment() for part in parts if part.type != "text"]
        return Prompt(self.text, attachments=files)


class AgUiResume(Struct, rename="camel"):
    interrupt_id: str
    status: Literal["resolved", "cancelled"]
    payload: Any = None

    @property
    def approved(self) -> bool:
        if self.status == "cancelled":
            return False
        match self.payload:
            case {"approved": bool(approved)} | bool(approved):
                return approved
        raise InksetError("bad_request", 'A payload is {"approved": true} or {"approved": false}.')


class AgUiInput(Struct, rename="camel"):
    thread_id: str
    run_id: str
    messages: list[AgUiMessage]
    resume: list[AgUiResume] | None = None

    def ask(self) -> Ask:
        users = [index for index, message in enumerate(self.messages) if message.role == "user"]
        if self.resume and not self._moves_on(self.resume):
            return {ids.Approval.named(each.interrupt_id): each.approved for each in self.resume}
        if not users:
            raise InksetError("bad_request", "`messages` has no user message to answer.")
        asked = self.messages[users[-1]]
        history = [asks.Said(each.id, each.role, each.text) for each in self.messages[: users[-1]]]
        return asks.Question(asked.id, asked.prompt(), history, self.run_id)

    def run(self) -> Run:
        lengths = {message.id: len(message.text) for message in self.messages}
        calls = {call.id: each.id for each in self.messages for call in each.tool_calls or ()}
        return Run(self.thread_id, self.run_id, lengths, calls)

    def _moves_on(self, resume: list[AgUiResume]) -> bool:
        """A client must answer its interrupts even to prompt, edit or regenerate instead."""
        if not self.messages or (asked := self.messages[-1]).role != "user":
            return False
        prefix = ids.prompt_prefix(asked.id, asked.prompt())
        resolved = (each.interrupt_id for each in resume if each.status == "resolved")
        return not any(interrupt.startswith(prefix) for interrupt in resolved)


async def run_ag_ui(request: Request) -> Response:
    """An AG-UI run: a new prompt, another answer to an old one, or decisions on approvals."""
    account, given = account_of(request), await read_json(request, AgUiInput)
    exchange = Exchange(request, account, given.thread_id)
    translate = partial(AgUiEvents, given.run())
    return Stream(exchange.frames(given.ask(), translate, leaving_stops=True))


OPERATIONS = [Operation("POST", "/ag-ui", run_ag_ui, body=AgUiInput, reply=EVENT_STREAM)]
