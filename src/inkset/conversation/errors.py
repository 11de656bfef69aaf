"""The one shape of an error: in a turn, in a response, and as an exception."""

from msgspec import Struct


class Error(Struct, frozen=True):
    code: str
    message: str

    @property
    def retryable(self) -> bool:
        """Whether sending the same prompt again can help."""
        return self.code not in {"context_overflow", "unsupported", "bad_request"}


class InksetError(Exception):
    """A failure whose message is fit to show: it names the cause and holds no secret.

    An agent raises it to fail its turn with this code and message.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message

    @property
    def error(self) -> Error:
        return Error(self.code, self.message)


def missing_extra(feature: str, extra: str) -> InksetError:
    return InksetError(
        "missing_extra",
        f"{feature} needs Inkset's `{extra}` extra. "
        f'In a clone of Inkset, run: pip install ".[{extra}]"',
    )
