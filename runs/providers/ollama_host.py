"""Reads Ollama's address the way that its own client reads OLLAMA_HOST."""

import re
from ipaddress import ip_address

from policy.errors import UserError

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 11434
PORT_OF_SCHEME = {"http": 80, "https": 443}
HOST_AND_PORT = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]*))(?::([0-9]{0,5}))?")
PATH = re.compile(r"[A-Za-z0-9_.~%/-]*")
# A server listens on these, and a client reaches it on loopback.
LOOPBACK_FOR = {"": DEFAULT_HOST, "0.0.0.0": DEFAULT_HOST, "::": "::1"}


def ollama_url(value: str, variable: str) -> str:
    scheme, has_scheme, rest = value.strip().strip("\"'").strip().rpartition("://")
    scheme = scheme.lower() if has_scheme else "http"
    authority, _, path = rest.partition("/")
    found = HOST_AND_PORT.fullmatch(f"[{authority}]".lower() if _is_ipv6(authority) else authority.lower())
    if not (
        found
        and scheme in PORT_OF_SCHEME
        and PATH.fullmatch(path)
        and (not found[1] or _is_ipv6(found[1]))
        and (not found[3] or 0 < int(found[3]) < 2**16)
    ):
        # The value is not repeated: it may hold a password.
        raise UserError(
            f"{variable} must be Ollama's address with no user name, password or query, "
            f"such as {DEFAULT_HOST}:{DEFAULT_PORT} or https://gpu.example.com."
        )
    host = found[1] or found[2]
    if f".{host}".rstrip(".").endswith(".ollama.com"):
        raise UserError(
            f"{variable} names Ollama's hosted service, and the provider ollama is for a server of your own. "
            "Unset it, and give the service another name: FORGEAI_PROVIDER_HOSTED_URL=https://ollama.com/v1."
        )
    host = LOOPBACK_FOR.get(host, host)
    port = int(found[3] or (PORT_OF_SCHEME[scheme] if has_scheme else DEFAULT_PORT))
    # People paste the address of its OpenAI-compatible routes.
    prefix = f"/{path}".rstrip("/").removesuffix("/v1")
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}{prefix}"


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _is_ipv6(text: str) -> bool:
    try:
        return ip_address(text).version == 6
    except ValueError:
        return False
