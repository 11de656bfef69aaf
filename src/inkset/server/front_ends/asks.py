"""What a client's request asks for, whatever its format, and the turn that answers it."""

import binascii
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from inkset.conversation.backend import Attachment, Prompt
from inkset.conversation.errors import InksetError
from inkset.conversation.messages import PART_SEPARATOR, Message
from inkset.conversation.turns import Turn
from inkset.engine.account import Account
from inkset.engine.importing import Imported
from inkset.server.front_ends import ids

_LOOK_BACK = 50  # messages of a history, for one that names a turn
_MOST_IMPORTED = 100


class Said(NamedTuple):
    """A message of the history that a client sent."""

    id: str
    role: str
    text: str


@dataclass(frozen=True, slots=True)
class Question:
    message: str  # the client's id for it
    prompt: Prompt
    history: Sequence[Said]
    attempt: str | None
    """What tells this request from another for the same prompt, if the format has anything."""
    again: bool = False
    """With no `attempt`: whether it wants another answer to a prompt that has one."""


Decisions = dict[ids.Approval, bool]


class Placed(NamedTuple):
    turn: str
    prompt: Prompt
    twin: str | None  # the newest attempt, if this may be a repeat of the request that made it


async def place(account: Account, conversation: str, question: Question) -> Placed:
    """Give a question its turn's id and parent. The history only points into the store."""
    attempts = await account.turns_by_prefix(conversation, [ids.message_prefix(question.message)])
    parent = await _parent(account, conversation, question.history)
    if parent is UNSET and attempts:
        parent = attempts[-1].parent
    prefix = ids.prompt_prefix(question.message, question.prompt)
    prompt = replace(question.prompt, parent=parent)
    if question.attempt is not None:
        return Placed(ids.turn_id(prefix, f"named {question.attempt}"), prompt, None)
    twin = attempts[-1].id if attempts and attempts[-1].id.startswith(prefix) else None
    if twin and not question.again:
        return Placed(twin, prompt, None)
    return Placed(ids.turn_id(prefix, f"number {len(attempts)}"), prompt, twin)


async def send(account: Account, conversation: str, placed: Placed) -> Turn:
    try:
        return await account.send(conversation, placed.turn, placed.prompt)
    except InksetError as error:
        if error.code == "busy" and placed.twin:
            twin = await account.turn(conversation, placed.twin)
            if not twin.ended:
                return twin
        raise


async def decide(account: Account, conversation: str, turn: Turn, decisions: Decisions) -> None:
    parts = turn.answer.parts
    for approval in decisions:
        call = parts[approval.part].call if approval.part < len(parts) else None
        if approval.turn != turn.id or call is None or call.question is None:
            raise ids.no_such_approval(approval.id)
    for approval, approved in decisions.items():
        await account.decide(conversation, turn.id, parts[approval.part].id, approved)


def held_answer(turn: Turn, decisions: Decisions) -> Message:
    """The answer as its client had it when it was asked for these decisions."""
    return replace(turn.answer, parts=turn.answer.parts[: max(each.parts for each in decisions)])


def attachment(name: str, url: str) -> Attachment:
    """The file in a `data:` URL. No other URL is fetched: it could name a private host."""
    head, comma, body = url.partition(",")
    if not (head.startswith("data:") and comma):
        raise InksetError("unsupported", f"Send {name[:255]} as data: the server fetches no URL.")
    if not head.endswith(";base64"):
        return Attachment(name, unquote_to_bytes(body))
    try:
        return Attachment(name, binascii.a2b_base64(body, strict_mode=True))
    except ValueError:
        raise InksetError("bad_request", f"{name[:255]} is not valid base64.") from None


async def _parent(
    account: Account, conversation: str, history: Sequence[Said]
) -> str | UnsetType | None:
    """The newest turn that the history names. That of an unknown conversation is imported."""
    prefixes = [
        ids.message_prefix(said.id) if said.role == "user" else ids.turn_named(said.id)
        for said in reversed(history[-_LOOK_BACK:])
    ]
    if any(prefixes) and (
        found := await account.turns_by_prefix(conversation, list(filter(None, prefixes)))
    ):
        return found[-1].id
    if answered := list(_answered(history))[-_MOST_IMPORTED:]:
        await account.import_turns(conversation, answered)
    return UNSET


def _answered(history: Sequence[Said]) -> Iterator[Imported]:
    starts = [index for index, said in enumerate(history) if said.role == "user"]
    for start, end in zip(starts, [*starts[1:], len(history)], strict=False):
        asked, replies = history[start], history[start + 1 : end]
        texts = [said.text for said in replies if said.role == "assistant" and said.text]
        if texts and asked.text.strip():
            prefix = ids.prompt_prefix(asked.id, Prompt(asked.text))
            id = ids.turn_id(prefix, f"imported {start}")
            yield Imported(id, asked.text, PART_SEPARATOR.join(texts))
