"""What every request must pass before any route sees it."""

from collections.abc import Collection

from starlette.requests import HTTPConnection

from inkset.conversation.addresses import is_loopback
from inkset.conversation.errors import InksetError
from inkset.server.addresses import by_loopback_name

HOW_TO_IDENTIFY = (
    "Add a user with `inkset token add NAME` and the server's --app or --store, "
    "or pass App(identify=…)."
)
_FORWARDING = ("forwarded", "x-forwarded-", "x-real-ip", "via")


def check_local(connection: HTTPConnection) -> None:
    """Until users are identified, only this machine may ask, and only by a name of its own."""
    peer = connection.client
    if peer and not is_loopback(peer.host):
        problem = "This request came from another machine"
    elif any(name.startswith(_FORWARDING) for name in connection.headers):
        problem = "This request came through a proxy"
    elif not by_loopback_name(connection):
        problem = "This request's Host is not a loopback name"  # as in DNS rebinding
    else:
        return
    raise InksetError("forbidden", f"{problem}, and the server has no users. {HOW_TO_IDENTIFY}")


def check_origin(connection: HTTPConnection, allowed: Collection[str]) -> None:
    origin = connection.headers.get("origin")
    if origin is None or origin in allowed:
        return
    scheme, _, authority = origin.partition("://")
    if scheme not in ("http", "https") or authority != connection.headers.get("host"):
        message = f"Pages from {origin[:100]} may not call this server. See App(origins=…)."
        raise InksetError("forbidden", message)


def check_body_type(connection: HTTPConnection) -> None:
    """A page on another site can send a form or plain text without asking first, but not JSON."""
    headers = connection.headers
    has_body = "transfer-encoding" in headers or headers.get("content-length", "0") != "0"
    media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
    if has_body and media_type != "application/json":
        raise InksetError("unsupported", "Declare the body with Content-Type: application/json.")
