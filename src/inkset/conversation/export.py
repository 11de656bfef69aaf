"""A whole conversation as a document."""

import re
from typing import Literal

import msgspec

from inkset.conversation.backend import Backend
from inkset.conversation.messages import Message, Part, fenced
from inkset.conversation.turns import Conversation, Turn

Format = Literal["markdown", "json"]
EXTENSIONS: dict[Format, str] = {"markdown": "md", "json": "json"}


async def export(
    backend: Backend, conversation: str, format: Format, through: str | None = None
) -> bytes:
    """Markdown holds one branch, to read. JSON holds every branch and file, to keep."""
    whole = page = await backend.snapshot(conversation)
    pages = [page.turns]
    while page.more:
        page = await backend.snapshot(conversation, before=page.turns[0].position)
        pages.append(page.turns)
    whole.turns, whole.more = [turn for turns in reversed(pages) for turn in turns], False
    if format == "markdown":
        return _markdown(whole, through).encode()
    parts = (part for turn in whole.turns for part in turn.prompt.files + turn.answer.files)
    ids = dict.fromkeys(part.attributes["file"] for part in parts if "file" in part.attributes)
    files = {id: await backend.file(conversation, id) for id in ids}
    return msgspec.json.format(
        msgspec.json.encode(msgspec.structs.asdict(whole) | {"files": files})
    )


def _markdown(conversation: Conversation, through: str | None) -> str:
    blocks = [f"# {_literal(conversation.title)}"]
    for turn in conversation.branch(through):
        blocks += ["## You", *_blocks(turn.prompt), "## Assistant", *_blocks(turn.answer)]
        if turn.state != "completed":
            blocks.append(_outcome(turn))
    return "\n\n".join(blocks) + "\n"


def _blocks(message: Message) -> list[str]:
    return [block for part in message.parts if (block := _closed(part) or _mention(part))]


def _closed(part: Part) -> str:
    """A part's text, with the end of a code block that was cut off, lest it swallow the rest."""
    text, open_fence = part.plain_text, ""
    for fence, info in re.findall(r"^ {0,3}(`{3,}+(?!.*`)|~{3,})(.*)", text, re.MULTILINE):
        if not open_fence:
            open_fence = fence
        elif fence.startswith(open_fence) and not info.strip():
            open_fence = ""
    return f"{text}\n{open_fence}" if open_fence else text


def _mention(part: Part) -> str:
    if part.call:
        result = "" if part.call.result is None else "\n\n" + fenced(part.call.result)
        called = f"*Tool call: {_literal(part.call.name)}, {part.call.state}*"
        return f"{called}\n\n{fenced(part.text, 'json')}{result}"
    if part.kind in ("image", "file"):
        return f"*Attached: {_literal(str(part.attributes.get('name', '')))}*"
    if part.kind == "citation":
        source = f"{part.attributes.get('title', '')} {part.attributes.get('url', '')}"
        return f"*Source: {_literal(source)}*"
    return ""


def _outcome(turn: Turn) -> str:
    reason = f": {_literal(turn.error.message)}" if turn.error else ""
    return f"*{turn.state.capitalize()}{reason}*"


def _literal(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#~$]", r"\\\g<0>", " ".join(text.split()))
