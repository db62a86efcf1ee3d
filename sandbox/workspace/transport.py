"""How git reaches a remote, and whose fault it is when that fails."""

import base64
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from policy import OutageError, Redactor, UserError
from sandbox.workspace.entries import Remote
from sandbox.workspace.local import LocalRepository, locate, stand_in
from sandbox.workspace.runner import Git, GitError

_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_PASSED_THROUGH = (
    *_PROXIES,
    *map(str.upper, _PROXIES),
    *("GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "SSL_CERT_FILE", "SSL_CERT_DIR"),
)
# Not every build of git reads OpenSSL's variables.
_GIT_NAMES = {"SSL_CERT_FILE": "GIT_SSL_CAINFO", "SSL_CERT_DIR": "GIT_SSL_CAPATH"}

_USER_FAULTS = (
    (
        r"could not read (Username|Password)|Authentication failed|(error:|HTTP) 40[13]",
        "refused the credentials. Check that the token is valid and may read and write this repository.",
    ),
    (
        r"(error:|HTTP) 30\d",
        "answered with a redirect, which is never followed. Connect the repository by its current address.",
    ),
    (
        r"repository '.*' not found|(error:|HTTP) 4(?!08|29)\d\d|is this a git repository",
        "does not serve this repository. Check the address, and that the token may see it.",
    ),
    (
        r"certificate|CA cert",
        "has a certificate that is not trusted. Set SSL_CERT_FILE to a bundle that holds its authority.",
    ),
    (r"mismatched algorithms|hash algorithm", "uses SHA-256 object ids. Connect a SHA-1 repository."),
)


@dataclass(frozen=True, slots=True)
class Connection:
    git: Git
    url: str
    local: LocalRepository | None = None


@contextmanager
def connect(remote: Remote, store: Path | None = None) -> Iterator[Connection]:
    """git, set up for this remote alone. A GitError in the block leaves it as a user's error or an outage."""
    try:
        if remote.url.startswith("/"):
            repository = locate(Path(remote.url))
            with stand_in(repository) as view:
                yield Connection(Git(store, {}, {"GIT_ALLOW_PROTOCOL": "file"}), str(view), repository)
        else:
            yield Connection(_http_git(remote, store), remote.url)
    except GitError as error:
        raise _explain(remote, error.stderr) from None


def quote_git(remote: Remote, output: str) -> str:
    """What git or the server said, short and without the credentials, which a server could echo."""
    credentials = remote.authorization.rpartition(" ")[2]
    secrets = [remote.authorization, credentials]
    with suppress(ValueError):
        secrets += base64.b64decode(credentials, validate=True).decode().split(":", 1)[1:]
    words = Redactor(secrets).redact(output).split()
    return "".join(filter(str.isprintable, " ".join(words)))[-600:]


def _http_git(remote: Remote, store: Path | None) -> Git:
    environment = {name: os.environ[name] for name in _PASSED_THROUGH if os.environ.get(name)}
    for name, git_name in _GIT_NAMES.items():
        if name in environment:
            environment.setdefault(git_name, environment[name])
    environment["GIT_ALLOW_PROTOCOL"] = _scheme_of(remote.url)
    config = {"http.followRedirects": "false", "http.lowSpeedLimit": "1", "http.lowSpeedTime": "120"}
    if remote.authorization:
        if not (remote.authorization.isascii() and remote.authorization.isprintable()):
            raise UserError("The token holds a line break or another stray character. Set it again.")
        config[f"http.{remote.url}.extraHeader"] = f"Authorization: {remote.authorization}"
    return Git(store, config, environment)


def _scheme_of(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        plain = url.isprintable() and not re.search(r"[ ?#\\]", url) and "@" not in parts.netloc
        if plain and url.startswith(("http://", "https://")) and parts.hostname and parts.port != 0:
            return parts.scheme
    # The address is not repeated: it may hold a password.
    raise UserError("A remote must be an http(s) address without credentials, or an absolute local path.")


def _explain(remote: Remote, stderr: str) -> UserError | OutageError:
    said = f"git said: {quote_git(remote, stderr)}"
    if remote.url.startswith("/"):
        return UserError(
            f"git could not use the repository at {remote.url}. Check that it is complete (not a partial "
            f"clone) and that the user who runs ForgeAI may read and write it. {said}"
        )
    own_words = "\n".join(line for line in stderr.split("\n") if not line.startswith("remote:"))
    for pattern, explanation in _USER_FAULTS:
        if re.search(pattern, own_words.replace(remote.url, "")):
            return UserError(f"{remote.url} {explanation} {said}")
    return OutageError(f"{remote.url} could not be reached. {said}")
