"""The one status of a conversation: its link's if that is down, or else its newest turn's."""

from collections.abc import Sequence

from inkset.client.session import Session
from inkset.conversation.turns import Turn
from inkset.display import labels

_SELF_EVIDENT = ("unreachable", "shutting_down")


def status_line(
    session: Session, branch: Sequence[Turn], under_way: Turn | None, *, sending: bool
) -> labels.StatusLine:
    if session.link == "connecting":
        return labels.CONNECTING
    if session.link != "live":
        line = labels.UNCONFIRMED if under_way else labels.RECONNECTING
        if (problem := session.problem) is None or problem.code in _SELF_EVIDENT:
            return line
        if session.link == "refused":
            line = labels.DISCONNECTED
        return line._replace(text=f"{line.text}. {problem.message}")
    if under_way:
        return labels.turn_status(under_way)
    if sending:
        return labels.SENDING
    # A withdrawn prompt is not what became of the answer before it.
    last = next((t for t in reversed(branch) if t.state != "canceled" or t.answer.parts), None)
    return labels.turn_status(last) if last else labels.READY
