"""What a provider's failure means, under whatever a framework has wrapped it in."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from inkset.agents.model import ContextOverflow
from inkset.agents.openai.failures import advice_for, error_in_response, error_in_stream
from inkset.agents.text import cut_call, is_json_object
from inkset.conversation.errors import InksetError

_MAX_MESSAGE = 600
# A framework keeps its key to itself, so we hide every word that could be one.
_KEY_LIKE = re.compile(r"sk-[\w*-]+|[A-Za-z0-9]{20}[\w-]*")


def cut_stream() -> InksetError:
    return InksetError("truncated", "The model's stream ended before its answer did.")


def broken_call(finish: str | None, pieces: Iterable[list[str]]) -> InksetError | None:
    """For frameworks that would run such a call: with its brackets closed, or with defaults."""
    arguments = ["".join(each) for each in pieces]
    if cut := cut_call(finish, arguments):
        return cut
    if all(is_json_object(text) for text in arguments if text.strip()):
        return None
    message = "The model's arguments for a tool were not a valid JSON object, so no tool ran."
    return InksetError("provider_error", message)


def provider_failure(error: BaseException) -> InksetError | None:
    """SDKs and frameworks are told apart by class name, since none of them need be installed."""
    causes = list(_causes(error))
    kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    for cause in causes:
        if isinstance(cause, InksetError):
            return cause
        status = getattr(cause, "status_code", 0)
        if isinstance(status, int) and status >= 400 and hasattr(cause, "body"):
            refusal = error_in_response(status, msgspec.json.encode(cause.body, enc_hook=str))
            return _fit_to_show(refusal, advice_for(status))
    if kinds & {"APITimeoutError", "ModelTimeoutError", "ModelRequestTimeout"}:
        return InksetError("provider_timeout", "The model server did not answer in time.")
    if kinds & {"APIConnectionError", "ModelConnectionError"}:
        if kinds & {"RemoteProtocolError", "ReadError"}:
            return cut_stream()
        message = "The model server can't be reached. Check its address, and that it runs."
        return InksetError("provider_unreachable", message)
    if kinds & {"APIError", "ModelAPIError"}:
        body = next(filter(None, (getattr(cause, "body", None) for cause in causes)), str(error))
        return _fit_to_show(error_in_stream(body))
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__


def _fit_to_show(error: InksetError, advice: str = "") -> InksetError:
    said = _KEY_LIKE.sub("[hidden]", error.message[:_MAX_MESSAGE]).rstrip(".")
    message = f"{said}. {advice}".strip()
    if isinstance(error, ContextOverflow):
        return ContextOverflow(message, error.context_window)
    return InksetError(error.code, message)
