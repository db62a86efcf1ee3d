"""Where an install may connect. Pure: nothing here looks up a name or opens a socket."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import unquote

USUAL_PORTS = (80, 443)

_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
_LONGEST_NAME = 253
# The proxy itself, and what is no single machine.
_NEVER = tuple(map(ip_network, ("0.0.0.0/8", "127.0.0.0/8", "224.0.0.0/3", "::/96", "ff00::/8")))
# Link-local ranges, and the clouds' metadata services that lie outside them.
_METADATA = tuple(
    map(
        ip_network,
        (
            *("169.254.0.0/16", "100.100.100.200/32", "168.63.129.16/32", "192.0.0.0/24"),
            *("fe80::/10", "fd00:ec2::/32", "fd20:ce::/32", "fd00:c1::/32"),
        ),
    )
)
_NAT64 = tuple(map(ip_network, ("64:ff9b::/96", "::ffff:0:0:0/96")))
_GLOBAL_UNICAST = ip_network("2000::/3")


def normal_name(host: str) -> str:
    """Empty for what is no host name."""
    name = host.lower().removesuffix(".")
    return name if host.isascii() and len(name) <= _LONGEST_NAME and _NAME.fullmatch(name) else ""


def entry_for(allowed: Iterable[str], host: str, port: int) -> str:
    """The allowlist's name for the host, an exact one if there is one, or nothing.

    Ask before looking the host up, since a lookup alone can carry data out.
    """
    host, found = normal_name(host), ""
    for entry in allowed:
        name, _, only_port = entry.partition(":")
        if not host or port not in ((int(only_port),) if only_port else USUAL_PORTS):
            continue
        if name == host:
            return name
        if name.startswith("*.") and host.endswith(name[1:]):
            found = name
    return found


def decide(allowed: Iterable[str], host: str, port: int, addresses: Iterable[str]) -> list[str]:
    """Which of the host's addresses may be connected to.

    No repository controls a name that is listed exactly, so the site's DNS may send it to a private
    address, such as a package cache's. Anyone may own a name under a wildcard, so that must be public.
    """
    entry = entry_for(allowed, host, port)
    return [address for address in addresses if entry and _permits(entry, address)]


def bypasses(no_proxy: Sequence[str], host: str) -> bool:
    """Whether the host is reached without the company's proxy."""
    for entry in no_proxy:
        try:
            if ip_address(host) in ip_network(entry, strict=False):
                return True
        except ValueError:
            if entry == "*" or f".{host}".endswith(f".{entry.lower().lstrip('*.')}"):
                return True
    return False


def is_within(path: str, folder: str) -> bool:
    """Whether a request's path is in the folder, however the server decodes it."""
    path = path.partition("?")[0]
    decoded = unquote(unquote(path))
    climbs = ".." in map(str.strip, re.split(r"[/\\;?#\0]", decoded)) or unquote(decoded) != decoded
    return f"{path}/".startswith(f"{folder}/") and not climbs


def _permits(entry: str, text: str) -> bool:
    try:
        address = _unwrapped(ip_address(text))
    except ValueError:
        return False
    if any(address in network for network in _NEVER):
        return False
    if any(address in network for network in _METADATA):
        return entry == text
    public = address.is_global and (address.version == 4 or address in _GLOBAL_UNICAST)
    return public or not entry.startswith("*.")


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for, if it stands for one."""
    if isinstance(address, IPv4Address):
        return address
    if any(address in network for network in _NAT64):
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or (address.teredo[1] if address.teredo else address)
