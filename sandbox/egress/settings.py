"""What an admin can set about the install's network. No error here repeats a value: it may be a password."""

import base64
import ipaddress
import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

_NAME = r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*"
_ALLOWED_HOST = re.compile(rf"(?P<wildcard>\*\.)?(?P<name>{_NAME})(:(?P<port>[1-9][0-9]{{0,4}}))?")
# The path goes into a shell variable and, for Go, into a list. An @ would be the end of a password.
_PATH = re.compile(r"(/[A-Za-z0-9._~%+=:-]*)*")
_USUAL_PORTS = {"http": 80, "https": 443}
_MIN_WILDCARD_LABELS = 2


@dataclass(frozen=True)
class Server:
    """A mirror, a private index or a proxy."""

    scheme: str
    host: str
    port: int
    path: str = ""
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)

    @classmethod
    def parse(cls, url: str) -> "Server":
        """Raises ValueError."""
        shape = "must look like https://USER:PASSWORD@HOST/PATH, its parts percent-encoded"
        try:
            parts = urlsplit(url)
            host, port = (parts.hostname or "").removesuffix("."), parts.port
        except ValueError:
            raise ValueError(shape) from None
        if parts.scheme not in _USUAL_PORTS or port == 0 or re.search(r"[?#\s]", url):
            raise ValueError(shape)
        if not re.fullmatch(_NAME, host) or not _PATH.fullmatch(parts.path):
            raise ValueError(shape)
        _refuse_loopback(host)
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        if not (user + password).isprintable() or not (user or password.isascii()):
            raise ValueError(shape)
        path = parts.path.rstrip("/")
        return cls(parts.scheme, host, port or _USUAL_PORTS[parts.scheme], path, user, password)

    @property
    def url(self) -> str:
        """Without the credentials."""
        port = "" if self.port == _USUAL_PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{self.host}{port}{self.path}"

    @property
    def authorization(self) -> str:
        """A password with no user is a token."""
        if not self.user:
            return f"Bearer {self.password}" if self.password else ""
        return "Basic " + base64.b64encode(f"{self.user}:{self.password}".encode()).decode()

    @property
    def secrets(self) -> tuple[str, ...]:
        """Some indexes take a token as the user, with no password."""
        return (
            (self.password or self.user, self.authorization.partition(" ")[2]) if self.authorization else ()
        )


@dataclass(frozen=True)
class EgressSettings:
    # Beside the public package hosts, each as `check_allowed_host` returns it.
    allowed_hosts: tuple[str, ...] = ()
    # Used in place of the public ones.
    pypi_mirror: Server | None = None
    npm_mirror: Server | None = None
    go_mirror: Server | None = None
    cargo_mirror: Server | None = None
    # Used where a repository's own files name them.
    private_indexes: tuple[Server, ...] = ()
    # The company's proxy, and the hosts that are reached without it.
    proxy: Server | None = None
    no_proxy: tuple[str, ...] = ()
    # The Docker network by which our proxy gets out.
    network: str = "bridge"
    # Our proxy's image. Empty to choose one.
    image: str = ""

    @property
    def mirrors(self) -> tuple[Server, ...]:
        replacing = (self.pypi_mirror, self.npm_mirror, self.go_mirror, self.cargo_mirror)
        return (*filter(None, replacing), *self.private_indexes)

    @property
    def secrets(self) -> tuple[str, ...]:
        return tuple(text for server in (*self.mirrors, self.proxy) if server for text in server.secrets)


def check_allowed_host(entry: str) -> str:
    """Raises ValueError."""
    match = _ALLOWED_HOST.fullmatch(entry.lower())
    if not match or int(match["port"] or 1) > 65535:
        raise ValueError("must list hosts with no scheme or path, such as github.com,*.example.com,box:8080")
    labels = match["name"].split(".")
    if match["wildcard"] and (len(labels) < _MIN_WILDCARD_LABELS or labels[-1].isdigit()):
        raise ValueError("a wildcard must stand before a whole domain, as in *.example.com")
    _refuse_loopback(match["name"])
    return match[0]


def _refuse_loopback(host: str) -> None:
    try:
        address = ipaddress.ip_address(host)
        own = address.is_loopback or address.is_unspecified
    except ValueError:
        own = host == "localhost"
    if own:
        raise ValueError(
            "a container cannot reach this machine's loopback; name an address that it can reach"
        )
