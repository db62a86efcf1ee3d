"""Whether a git remote, in any spelling, is a repository that the server knows."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

SCP = re.compile(r"(?:[^@/]+@)?(\[[^\]/]+\]|[^:/]+):(?!//)(.*)")
HOST_ALIASES = {"ssh.github.com": "github.com", "www.github.com": "github.com"}
WEB_PORTS = (80, 443)


@dataclass(frozen=True)
class Address:
    host: str
    path: str
    # Only of a web address, as 0 if it is the usual one. SSH's port says nothing about the forge's.
    port: int | None


def parse_address(text: str) -> Address | None:
    if scp := SCP.fullmatch(text):
        text = f"ssh://{scp[1]}/{scp[2]}"
    try:
        parts = urlsplit(text)
        host, port = parts.hostname, parts.port
    except ValueError:
        return None
    if not host or parts.scheme == "file":
        return None
    path = unquote(parts.path).strip("/").lower().removesuffix(".git")
    web_port = 0 if port is None or port in WEB_PORTS else port
    return Address(
        HOST_ALIASES.get(host, host), path, web_port if parts.scheme in ("http", "https") else None
    )


def is_same_folder(folder: Path, source: str) -> bool:
    if not source.startswith("/"):
        return False
    first, second = (path.parent if path.name == ".git" else path for path in (folder, Path(source)))
    return first == second


def leads_to(remote: str, source: str, name: str, *, seen_from: Path) -> bool:
    ours, theirs = parse_address(remote), parse_address(source)
    if ours is None:
        folder = unquote(urlsplit(remote).path) if remote.startswith("file://") else remote
        return is_same_folder((seen_from / folder).resolve(), source)
    if theirs is None or ours.host != theirs.host:
        return False
    if ours.port is None:
        # A forge under a sub-path has none in its SSH addresses.
        return ours.path in (theirs.path, name.lower())
    return ours.path == theirs.path and theirs.port in (None, ours.port)
