"""The forges that an admin has configured, each with the one credential that may be sent to it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import unquote, urlsplit

from policy.errors import UserError

GITHUB_URL = "https://github.com"
GITHUB_API_URL = "https://api.github.com"

DEFAULT_PORTS = {"http": 80, "https": 443}
VISIBLE_ASCII = re.compile(r"[!-~]+")
HOST = re.compile(r"[a-z0-9_.-]+|[0-9a-f:]+")
LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")
APP_ID, APP_KEY = "FORGEAI_GITHUB_APP_ID", "FORGEAI_GITHUB_APP_KEY"
REMOTES = "FORGEAI_GIT_REMOTES"


@dataclass(frozen=True)
class ForgeAccount:
    kind: Literal["github", "forgejo", "git"]
    # The address of the web pages, with any sub-path and no final slash.
    url: str
    # Empty for a GitHub App, whose tokens are made for each repository.
    token: str = field(repr=False)
    app_id: str = ""
    private_key: str = field(default="", repr=False)
    # Whose token it is, on a plain git remote.
    user: str = field(default="", repr=False)

    @property
    def api_url(self) -> str:
        if self.kind == "forgejo":
            return f"{self.url}/api/v1"
        return GITHUB_API_URL if self.url == GITHUB_URL else f"{self.url}/api/v3"

    @property
    def is_app_installation(self) -> bool:
        return self.kind == "github" and (bool(self.app_id) or self.token.startswith("ghs_"))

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
    if app := _read_app(environment, url):
        accounts.append(app)
    elif token := _read_token(environment, "FORGEAI_GITHUB_TOKEN"):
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

    for position, entry in enumerate(environment.get(REMOTES, "").split(), 1):
        remote = _read_remote(entry, position)
        if any(account.url == remote.url for account in accounts):
            raise UserError(f"{REMOTES}: the address of entry {position} is configured already. Keep one.")
        accounts.append(remote)

    return tuple(accounts)


def _read_app(environment: Mapping[str, str], url: str) -> ForgeAccount | None:
    app_id = environment.get(APP_ID, "").strip()
    # An environment file cannot hold a line break.
    key = environment.get(APP_KEY, "").replace("\\n", "\n").strip()
    if not app_id and not key:
        return None
    if not (app_id and key):
        raise _half_a_pair(APP_ID, missing=APP_KEY) if app_id else _half_a_pair(APP_KEY, missing=APP_ID)
    if environment.get("FORGEAI_GITHUB_TOKEN", "").strip():
        raise UserError(f"{APP_ID} and FORGEAI_GITHUB_TOKEN are both set. Keep the app or the token.")
    if not re.fullmatch(r"[A-Za-z0-9.]{1,40}", app_id):
        raise UserError(f"{APP_ID} must be the App ID or the Client ID from the app's settings page.")
    if not _is_rsa_key(key):
        raise UserError(f"{APP_KEY} must hold the text of the .pem file that GitHub generated for the app.")
    return ForgeAccount("github", url, "", app_id, key)


def _is_rsa_key(text: str) -> bool:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        return isinstance(load_pem_private_key(text.encode(), None), RSAPrivateKey)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return False


def _read_remote(entry: str, position: int) -> ForgeAccount:
    """An entry is written as in git's credential store. No message repeats any of it."""
    found = re.fullmatch(r"(https?://)([^:/]+):(.+)@([^@?#]+)", entry)
    url = canonical_url(found[1] + found[4]) if found else None
    if not found or not url or not VISIBLE_ASCII.fullmatch(unquote(found[2] + found[3])):
        raise UserError(f"{REMOTES}: write entry {position} as https://USER:TOKEN@HOST, or with /GROUP too.")
    if url.startswith("http:") and not LOOPBACK.fullmatch(urlsplit(url).hostname or ""):
        raise UserError(f"{REMOTES}: entry {position} would send its token unencrypted. Use https://.")
    url = url.removesuffix(".git") if urlsplit(url).path else url
    return ForgeAccount("git", url, unquote(found[3]), user=unquote(found[2]))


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
