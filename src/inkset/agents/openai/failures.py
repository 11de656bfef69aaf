"""What a server's error means, and whether to try again."""

import json
import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from inkset.agents.model import ContextOverflow
from inkset.conversation.errors import InksetError

MAX_RETRY_WAIT = 60.0

_OVERFLOW = re.compile(
    r"context[ _-]?(length|size|window)|maximum (prompt|model) length|reduce the length"
    r"|(prompt|input) (is )?too long|input token count.{0,40}exceeds",
    re.IGNORECASE,
)
_WINDOW = re.compile(
    r"(?:n_ctx\W+|maximum (?:context|prompt|model) length (?:is|of) |tokens > )(\d{3,9})"
)
_ADVICE = {
    401: "Check the API key.",
    403: "Check the API key.",
    404: "Check the model's name, and the base URL. An OpenAI-compatible one mostly ends in /v1.",
}


def error_in_stream(error: Any) -> InksetError:
    return _classified(f"The model server failed: {_message(error)}", str(error))


def error_in_response(status: int, body: bytes) -> InksetError:
    text = body.decode(errors="replace")
    try:
        said = _message(json.loads(text))
    except (ValueError, RecursionError):
        said = text.strip()
    message = f"The model server answered {status}: {said or 'no reason given'}"
    if status == 429:  # "reduce the length" is also advice for a limit on tokens a minute
        return InksetError("provider_error", message)
    if status == 413:
        return ContextOverflow(message)
    if "does not support tools" in said:
        return InksetError("unsupported", message)
    return _classified(message, text)


def advice_for(status: int) -> str:
    return "Give the address that it redirects to." if status < 400 else _ADVICE.get(status, "")


def may_pass(status: int, body: bytes) -> bool:
    return (status in (408, 429) or status >= 500) and b"insufficient_quota" not in body


def retry_wait(attempt: int, headers: Mapping[str, str]) -> float:
    """Seconds until the next attempt: what the server asks for, or else a growing wait."""
    after = headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(headers.get("Retry-After-Ms", "")) / 1000)
    with suppress(ValueError):
        return max(0.0, float(after))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(after).timestamp() - time.time())
    return min(8.0, 0.5 * 2.0**attempt) * random.uniform(0.75, 1.0)


def _classified(message: str, whole: str) -> InksetError:
    if not _OVERFLOW.search(whole):
        return InksetError("provider_error", message)
    window = _WINDOW.search(whole)
    return ContextOverflow(message, int(window[1]) if window else None)


def _message(error: Any) -> str:
    match error:
        case {"message": str(message), "metadata": {"raw": str(cause)}}:  # OpenRouter
            return f"{message}: {cause}"
        case {"error": dict() as inner} | [inner]:
            return _message(inner)
        case {"message": inner} | {"error": inner} | {"detail": inner} if inner:
            return _message(inner)
    return error if isinstance(error, str) else json.dumps(error, ensure_ascii=False)
