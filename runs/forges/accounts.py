"""The forges that an admin has configured, each with the one token that may be sent to it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from policy.errors import UserError

GITHUB_URL = "https://github.com"
GITHUB_API_URL = "https://api.github.com"

DEFAULT_PORTS = {"http": 80, "https": 443}
VISIBLE_ASCII = re.compile(r"[!-~]+")
HOST = re.compile(r"[a-z0-9_.-]+|[0-9a-f:]+")


@dataclass(frozen=True)
class ForgeAccount:
    kind: Literal["github", "forgejo"]
    # The address of the web pages, with any sub-path and no final slash.
    url: str
    token: str = field(repr=False)

    @property
    def api_url(self) -> str:
        if self.kind == "forgejo":
            return f"{self.url}/api/v1"
        return GITHUB_API_URL if self.url == GITHUB_URL else f"{self.url}/api/v3"

    @property
    def is_app_installation(self) -> bool:
        return self.kind == "github" and self.token.startswith("ghs_")

    @property
    def token_variable(self) -> str:
        return f"FORGEAI_{self.kind.upper()}_TOKEN"

    @property
    def url_variable(self) -> str:
        return f"FORGEAI_{self.kind.upper()}_URL"


def accounts_from(environment: Mapping[str, str]) -> tuple[ForgeAccount, ...]:
    """An empty variable counts as unset."""
    accounts = []

    url = _read_url(environment, "FORGEAI_GITHUB_URL").removesuffix("/api/v3")
    url = GITHUB_URL if url in ("", GITHUB_API_URL) else url
    if token := _read_token(environment, "FORGEAI_GITHUB_TOKEN"):
        accounts.append(ForgeAccount("github", url, token))
    elif url != GITHUB_URL:
        raise _half_a_pair("FORGEAI_GITHUB_URL", missing="FORGEAI_GITHUB_TOKEN")
    if url in ("http://github.com", "http://api.github.com"):
        raise UserError(f"FORGEAI_GITHUB_URL would send the token unencrypted. Set it to {GITHUB_URL}.")

    url = _read_url(environment, "FORGEAI_FORGEJO_URL").removesuffix("/api/v1")
    token = _read_token(environment, "FORGEAI_FORGEJO_TOKEN")
    if url and not token:
        raise _half_a_pair("FORGEAI_FORGEJO_URL", missing="FORGEAI_FORGEJO_TOKEN")
    if token and not url:
        raise _half_a_pair("FORGEAI_FORGEJO_TOKEN", missing="FORGEAI_FORGEJO_URL")
    if url == GITHUB_URL or any(account.url == url for account in accounts):
        raise UserError("FORGEAI_FORGEJO_URL is GitHub's address. Set it to your Forgejo or Gitea server.")
    if url:
        accounts.append(ForgeAccount("forgejo", url, token))

    return tuple(accounts)


def canonical_url(text: str) -> str | None:
    """One spelling for an http(s) address, without query and fragment. None if it is anything else."""
    if not VISIBLE_ASCII.fullmatch(text) or "@" in text or "\\" in text:
        return None
    try:
        parts = urlsplit(text)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return None
    if parts.scheme not in DEFAULT_PORTS or not HOST.fullmatch(host) or port == 0:
        return None
    if {".", ".."} & set(parts.path.lower().replace("%2e", ".").split("/")):
        return None
    authority = f"[{host}]" if ":" in host else host
    if port not in (None, DEFAULT_PORTS[parts.scheme]):
        authority += f":{port}"
    return f"{parts.scheme}://{authority}{parts.path.rstrip('/')}"


def _read_url(environment: Mapping[str, str], variable: str) -> str:
    text = environment.get(variable, "").strip()
    if not text:
        return ""
    url = canonical_url(text)
    if url is None or "?" in text or "#" in text:
        raise UserError(
            f"{variable} must be an http:// or https:// address with no user name, password or query, "
            "such as https://git.example.com."
        )
    return url


def _read_token(environment: Mapping[str, str], variable: str) -> str:
    token = environment.get(variable, "").strip()
    # HTTP libraries quote a header that they cannot send in their error.
    if token and not VISIBLE_ASCII.fullmatch(token):
        raise UserError(f"{variable} holds a space or a character that no token has. Copy the token again.")
    return token


def _half_a_pair(given: str, *, missing: str) -> UserError:
    return UserError(f"{missing} is not set, but {given} is. Set both or neither.")
