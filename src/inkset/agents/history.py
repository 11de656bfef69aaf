"""Stored turns as the messages that a model is sent, in a form that a strict provider accepts."""

from collections.abc import Iterator

from msgspec.structs import replace

from inkset.agents.model import Image, ModelMessage, UserMessage
from inkset.agents.text import is_json_object
from inkset.conversation.agent import Request
from inkset.conversation.messages import PART_SEPARATOR, Message, Part, ToolCall, fenced

STEP = "step"  # the attribute that the calls of one model response share
NO_ANSWER = "(No answer was given.)"
DECLINED = "The user declined this call, so it was not run."
_STAND_INS = {
    "declined": DECLINED,
    "unknown": "This call was interrupted. It may or may not have taken effect.",
    "running": "This call was interrupted. It may or may not have taken effect.",
}
_NOT_RUN = "This call was not run."


async def user_message(prompt: Message, request: Request, *, images: bool = True) -> UserMessage:
    """A prompt with its attachments: text files inline, before what is asked about them."""
    texts, pictures = [], []
    for part in prompt.files:
        name = str(part.attributes.get("name", "file"))
        if part.kind == "file":
            content = (await request.read(part)).decode(errors="replace")
            texts.append(f"Attached file {name!r}:\n{fenced(content)}")
        elif images:
            pictures.append(Image(part.attributes["media_type"], await request.read(part)))
        else:
            texts.append(f"(The attached image {name!r} cannot be shown to you.)")
    return UserMessage(PART_SEPARATOR.join(filter(None, [*texts, prompt.text])), pictures)


def model_messages(answer: Message, *, opaque: bool, ended: bool) -> list[ModelMessage]:
    """An answer as one message for each model response. `opaque` keeps the provider's own data."""
    *calling, rest = _responses(answer, opaque)
    says_more = any(part.kind == "text" and part.text.strip() for part in rest)
    if ended:
        # Some providers refuse two prompts in a row, and some a prompt after a tool's result.
        calling.append(rest if says_more else [Part("", "text", NO_ANSWER)])
    elif calling and says_more:
        calling[-1] += rest  # text that trailed the calls: a request must end with their results
    return [ModelMessage(parts) for parts in calling]


def _responses(answer: Message, opaque: bool) -> Iterator[list[Part]]:
    """The parts of each response that made calls, and last of all whatever came after."""
    last_calls = {part.attributes.get(STEP, part.id): part for part in answer.parts if part.call}
    parts: list[Part] = []
    for part in answer.parts:
        attributes = part.attributes if opaque else {}
        if part.call:
            # Servers parse the arguments of past calls. The result says that these were broken.
            arguments = part.text if is_json_object(part.text) else "{}"
            call = _answered(part.call)
            parts.append(Part(part.id, part.kind, arguments, attributes=attributes, call=call))
            if last_calls[part.attributes.get(STEP, part.id)] is part:
                yield parts
                parts = []
        elif part.kind == "reasoning" and attributes:
            parts.append(part)
        elif text := part.plain_text:
            if any(earlier.kind == "text" for earlier in parts):
                text = PART_SEPARATOR + text
            parts.append(Part(part.id, "text", text, attributes=attributes))
    yield parts


def _answered(call: ToolCall) -> ToolCall:
    if call.result is not None:
        return call
    return replace(call, result=_STAND_INS.get(call.state, _NOT_RUN))
