"""Tells this machine's own addresses, to which no request goes through a proxy."""

from contextlib import suppress
from ipaddress import ip_address


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        address = ip_address(host)
        address = getattr(address, "ipv4_mapped", None) or address
        return address.is_loopback or address.is_unspecified
    return f".{host.rstrip('.')}".endswith(".localhost")
