"""Where this app is, as the sender of a request sees it."""

from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from inkset.conversation.addresses import is_loopback


def by_loopback_name(connection: HTTPConnection) -> bool:
    host = connection.headers.get("host", "")
    try:
        return "@" not in host and is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


def by_https(connection: HTTPConnection) -> bool:
    """Also behind a proxy that ends TLS. A sender that lies about it misleads only itself."""
    headers = connection.headers
    forwarded = headers.get("x-forwarded-proto", "").partition(",")[0].strip().lower()
    if "https" in (connection.scope.get("scheme"), forwarded):
        return True
    # If the proxy doesn't say, a browser does: from an HTTPS page, only loopback may be plain HTTP.
    scheme, _, page = headers.get("origin", "").partition("://")
    return scheme == "https" and (page == headers.get("host") or not by_loopback_name(connection))


def mount_path(connection: HTTPConnection) -> str:
    return str(connection.scope.get("root_path", ""))


def base_url(connection: HTTPConnection) -> str:
    scheme = "https" if by_https(connection) else "http"
    return f"{scheme}://{connection.headers.get('host', '')}{mount_path(connection)}"
