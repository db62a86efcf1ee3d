"""A remote's branches: asking about them, and creating one."""

import re
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from policy import UserError
from sandbox.workspace.entries import Remote
from sandbox.workspace.objects import checked_id, is_object_id
from sandbox.workspace.ownership import umask_for, writing_for_owner
from sandbox.workspace.runner import GitError
from sandbox.workspace.transport import Connection, connect, quote_git

TRANSFER_SECONDS = 900

_HEADS = "refs/heads/"
NO_COMMIT = (
    "has no branch with a commit, so a pull request would have no base. "
    "Make a first commit (a README is enough), then try again."
)
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
# git's rules for ref names, and besides them no name that it could read as an option or as HEAD.
_BAD_BRANCH = re.compile(r"[ ~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^[-/]|[/.]$|^(HEAD|@|)$|^refs/")


def check_branch_name(name: str) -> None:
    if not _is_branch_name(name):
        raise UserError(
            f"{name[:100]!r} is not a usable branch name. Use letters, digits, '-', '_', '.' and '/', "
            "as in main or release/1.2."
        )


def default_branch(remote: Remote) -> str:
    """The branch that HEAD names. In a local clone, that of origin's HEAD comes first."""
    with connect(remote) as connection:
        pointers = ["refs/remotes/origin/HEAD", "HEAD"] if connection.local else ["HEAD"]
        ids, targets = _list_refs(connection, *pointers, f"{_HEADS}*")
    names = [ref.removeprefix(_HEADS) for ref in ids if ref.startswith(_HEADS)]
    branches = list(filter(_is_branch_name, names))
    if not branches:
        raise UserError(f"{remote.url} {NO_COMMIT}")
    pointed_at = [re.sub(r"^refs/(heads|remotes/origin)/", "", targets.get(ref, "")) for ref in pointers]
    at_head = [branch for branch in branches if ids[_HEADS + branch] == ids.get("HEAD")]
    return next(name for name in (*pointed_at, *_USUAL_DEFAULTS, *at_head, *branches) if name in branches)


def remote_head(remote: Remote, branch: str) -> str | None:
    check_branch_name(branch)
    with connect(remote) as connection:
        return _head(connection, branch)


def create_branch(store: Path, remote: Remote, commit: str, branch: str, *, ancestor: str = "") -> None:
    """With an `ancestor` of the commit, the branch must stand exactly there, and moves forward."""
    check_branch_name(branch)
    ref = _HEADS + branch
    with connect(remote, store) as connection:
        git, local = connection.git, connection.local
        if local:
            git = replace(git, umask=umask_for(local))
        with writing_for_owner(local, branch) if local else nullcontext():
            try:
                git.run(
                    "push",
                    "--no-verify",
                    "--no-follow-tags",
                    "--recurse-submodules=no",
                    # A lease on "no value" lets the ref be created, and never moved, not even forwards.
                    # One on an ancestor is stricter than a plain push, which would undo a person's rewind.
                    f"--force-with-lease={ref}:{ancestor and checked_id(ancestor)}",
                    "--",
                    connection.url,
                    f"{checked_id(commit)}:{ref}",
                    timeout=TRANSFER_SECONDS,
                )
            except GitError as error:
                if not re.search(r"^ ! \[(remote )?rejected\]", error.stderr, re.MULTILINE):
                    raise
                # Another worker may have pushed the same commit a moment ago.
                if (head := _head(connection, branch)) != commit:
                    if ancestor and head != ancestor:
                        raise UserError(f"{branch} has just moved, so nothing was pushed to it.") from None
                    raise _refusal(remote, branch, None if ancestor else head, error.stderr) from None


def _refusal(remote: Remote, branch: str, head: str | None, stderr: str) -> UserError:
    if head:
        return UserError(
            f"The branch {branch} already exists on {remote.url}, at {head[:12]}, and ForgeAI never "
            "overwrites one. Delete or rename that branch, then try again."
        )
    return UserError(
        f"{remote.url} refused the branch {branch}. Check its branch rules and that ForgeAI may write "
        f"to it. git said: {quote_git(remote, stderr)}"
    )


def _is_branch_name(name: str) -> bool:
    return name.isprintable() and len(name.encode()) <= 240 and not _BAD_BRANCH.search(name)


def _head(connection: Connection, branch: str) -> str | None:
    return _list_refs(connection, _HEADS + branch, only_branches=True)[0].get(_HEADS + branch)


def _list_refs(
    connection: Connection, *patterns: str, only_branches: bool = False
) -> tuple[dict[str, str], dict[str, str]]:
    """Each ref's commit, and each symbolic ref's target."""
    ids: dict[str, str] = {}
    targets: dict[str, str] = {}
    option = "--heads" if only_branches else "--symref"
    for line in connection.git.text("ls-remote", option, "--", connection.url, *patterns).split("\n"):
        value, _, ref = line.partition("\t")
        if value.startswith("ref: "):
            targets[ref] = value.removeprefix("ref: ")
        elif is_object_id(value):
            ids[ref] = value
    return ids, targets
