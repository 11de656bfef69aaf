"""Where a backend is by default, and what counts as this machine."""

from functools import lru_cache
from ipaddress import ip_address

DEFAULT_PORT = 5088
DEFAULT_URL = f"http://localhost:{DEFAULT_PORT}"
PAGE_PORT = 5089


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def needs_no_proxy(host: str) -> bool:
    """Whether a connection to it stays on this machine. Too generous a test for a guard."""
    is_local_name = f".{host.lower().rstrip('.')}".endswith(".localhost")
    return is_loopback(host) or is_local_name or host in ("0.0.0.0", "::")
