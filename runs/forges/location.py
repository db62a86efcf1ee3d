"""Turns what a person pasted into a repository that ForgeAI may use. Opens no connection.

No message repeats an address, since a secret can hide in any part of one.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urlsplit

from policy.errors import UserError
from runs.forges.accounts import ForgeAccount, canonical_url

LONGEST_SOURCE = 2000

NAME = re.compile(r"(?!\.+$)[A-Za-z0-9_.-]{1,100}")
REMOTE_PATH = re.compile(r"(/(?!\.+(/|$))([A-Za-z0-9_.~-]|%20)+)+")
LONGEST_REMOTE_PATH = 300
SSH_ADDRESS = re.compile(r"ssh://(?:[\w.-]+@)?([\w.-]+)(?::\d+)?/([^@]*)|[\w.-]+@([\w.-]+):/?([^@]*)")
FILE_URL = re.compile(r"file://(?:localhost)?(/.*)", re.IGNORECASE)
# What follows owner/name in the address of one of a repository's pages.
PAGES = {
    *("tree", "blob", "src", "commit", "commits", "branches", "tags", "releases", "compare"),
    *("issues", "pull", "pulls", "actions", "wiki", "settings"),
}


@dataclass(frozen=True)
class Location:
    kind: Literal["github", "forgejo", "git", "local"]
    # The repository's web address, a plain remote's address for cloning, or its real path.
    source: str
    # "owner/repo", or the folder's name.
    name: str


def locate(source: str, accounts: Sequence[ForgeAccount], local_roots: Sequence[Path]) -> Location:
    text = source.strip()
    if not text or len(text) > LONGEST_SOURCE or not _is_one_line(text):
        raise UserError(f"Give an address or path, on one line of up to {LONGEST_SOURCE} characters.")
    if text.startswith(("/", "~")):
        return _locate_folder(text, local_roots)
    if file_url := FILE_URL.fullmatch(text):
        return _locate_folder(unquote(file_url[1]), local_roots)
    if ssh := SSH_ADDRESS.fullmatch(text):
        return _locate_by_host(ssh[1] or ssh[3], ssh[2] or ssh[4] or "", accounts)
    if "@" in text:
        raise UserError(
            "The address seems to hold a user name or a password. Give it without them: ForgeAI uses the "
            "token in FORGEAI_GITHUB_TOKEN, FORGEAI_FORGEJO_TOKEN or FORGEAI_GIT_REMOTES. If it held a "
            "secret, replace it."
        )
    account, url = account_for(text, accounts)
    if account.kind == "git":
        return _locate_remote(url)
    return _locate_on(account, url.removeprefix(account.url))


def account_for(text: str, accounts: Sequence[ForgeAccount]) -> tuple[ForgeAccount, str]:
    """The one account whose credentials may go to this address, and the address in its one spelling."""
    # A sub-path belongs to the forge that is configured for it, not to one at the host's root.
    for account in sorted(accounts, key=lambda each: len(each.url), reverse=True):
        url = canonical_url(text if "://" in text else f"{urlsplit(account.url).scheme}://{text}")
        is_one_repository = account.kind == "git" and urlsplit(account.url).path
        if url and (
            f"{url}/".startswith(f"{account.url}/") or (is_one_repository and url == f"{account.url}.git")
        ):
            return account, url
    raise _unknown_host(accounts)


def _locate_remote(url: str) -> Location:
    # GitLab's pages follow "/-/".
    source = url.partition("/-/")[0]
    path = urlsplit(source).path
    if len(path) > LONGEST_REMOTE_PATH or not REMOTE_PATH.fullmatch(path):
        raise UserError("That is not the address of a repository. Give the one that git clone takes.")
    return Location("git", source, path.removeprefix("/").removesuffix(".git"))


def _is_one_line(text: str) -> bool:
    return not re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", text)


def _locate_by_host(host: str, path: str, accounts: Sequence[ForgeAccount]) -> Location:
    """An SSH address shares only its host name with the web address, which is the one that we use."""
    matching = [account for account in accounts if urlsplit(account.url).hostname == host.lower()]
    origins = {urlsplit(account.url)._replace(path="").geturl() for account in matching}
    if len(origins) == 1 and all(account.kind == "git" for account in matching):
        return _locate_remote(account_for(f"{origins.pop()}/{path}", matching)[1])
    if len(matching) > 1:
        raise UserError("Two forges are configured on that host. Give the repository's web address.")
    if not matching:
        raise _unknown_host(accounts)
    return _locate_on(matching[0], path)


def _locate_on(account: ForgeAccount, path: str) -> Location:
    owner, _, rest = path.strip("/").partition("/")
    repository, _, rest = rest.partition("/")
    repository = repository.removesuffix(".git")
    is_its_page = not rest or rest.partition("/")[0] in PAGES
    if not (NAME.fullmatch(owner) and NAME.fullmatch(repository) and is_its_page) or repository.endswith(
        ".git"
    ):
        raise UserError(f"That is not the address of a repository. Give it as {account.url}/OWNER/NAME.")
    return Location(account.kind, f"{account.url}/{owner}/{repository}", f"{owner}/{repository}")


def _unknown_host(accounts: Sequence[ForgeAccount]) -> UserError:
    configured = " or ".join(f"{account.url}/OWNER/NAME" for account in accounts)
    start = f"Give the address as {configured}" if accounts else "None is configured yet"
    return UserError(
        f"That address is not on a configured forge. {start}. An admin adds GitHub with FORGEAI_GITHUB_TOKEN "
        "(and FORGEAI_GITHUB_URL for Enterprise), and Forgejo or Gitea with FORGEAI_FORGEJO_URL and "
        "FORGEAI_FORGEJO_TOKEN. Any other git server goes into FORGEAI_GIT_REMOTES. For a local repository, "
        "give its full path."
    )


def _locate_folder(text: str, local_roots: Sequence[Path]) -> Location:
    from sandbox.workspace import local_repository_paths

    if not local_roots:
        raise UserError(
            "Local repositories are switched off. An admin lists the folders that may hold them in "
            "FORGEAI_LOCAL_REPO_ROOTS."
        )
    roots = [_real(root) for root in local_roots]

    def is_allowed(path: Path) -> bool:
        return any(path.is_relative_to(root) for root in roots)

    path = _real(text) if _is_one_line(text) else None
    # Decided before anything else about the path, so that no answer tells what exists outside the roots.
    if path is None or not is_allowed(path):
        raise UserError(
            "That path is outside FORGEAI_LOCAL_REPO_ROOTS, or leads outside through a link. Move the "
            "repository under one of those folders, or ask an admin to add its folder."
        )
    if path.name == ".git" and is_allowed(path.parent):
        path = path.parent
    outside = UserError(
        "That repository's .git file, links or alternates do not lead to git data under "
        "FORGEAI_LOCAL_REPO_ROOTS. Use a full clone, or ask an admin to add the folder that holds the data."
    )
    try:
        parts = local_repository_paths(path)
    except UserError:
        # Why a pointer cannot be followed would tell what is at its other end.
        if _points_elsewhere(path):
            raise outside from None
        raise
    if not all(is_allowed(_real(part)) for part in parts):
        raise outside
    return Location("local", str(path), path.name)


def _points_elsewhere(path: Path) -> bool:
    marker = path / ".git"
    try:
        common_pointers = (marker / "commondir", path / "commondir")
        return marker.is_symlink() or marker.is_file() or any(map(os.path.lexists, common_pointers))
    except OSError:
        return False


def _real(path: str | Path) -> Path:
    # Unlike pathlib's, these raise nothing for an unknown user or a loop of links.
    expanded = os.path.expanduser(path)  # noqa: PTH111
    return Path(expanded if expanded.startswith("~") else os.path.realpath(expanded))
