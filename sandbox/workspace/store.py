"""A bare git repository that holds one repository's commits and the trees of its runs."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from weakref import WeakValueDictionary

from policy import Policy, UserError, printable_path
from sandbox.workspace.entries import (
    EXECUTABLE_MODE,
    FILE_MODE,
    SYMLINK_MODE,
    FileChange,
    FileEdit,
    Remote,
    TreeEntry,
)
from sandbox.workspace.errors import WorkspaceError
from sandbox.workspace.limits import MB, StoreLimits
from sandbox.workspace.objects import checked_id, is_object_id, missing_object
from sandbox.workspace.recent import recent
from sandbox.workspace.remotes import check_branch_name, create_branch
from sandbox.workspace.runner import Git, GitError, GitTimeoutError
from sandbox.workspace.snapshot import Snapshot
from sandbox.workspace.storage import drop_unfinished_packs, ensure_store, fetch_turn, merge_packs
from sandbox.workspace.transport import connect
from sandbox.workspace.trees import Listing, read_listing, rewrite

_CACHED_TREES = 8
_FETCH_OPTIONS = (
    *("--quiet", "--no-tags", "--prune", "--update-shallow"),
    *("--no-recurse-submodules", "--no-write-fetch-head"),
)
_NOT_ON_REMOTE = ("couldn't find remote ref", "not our ref", "unadvertised object")

# Runs on one base share its listing.
_listings_in_use: WeakValueDictionary[tuple[Path, StoreLimits, str], Listing] = WeakValueDictionary()


class GitStore:
    """Nothing is ever checked out. Threads and processes may share one store."""

    def __init__(self, path: Path, limits: StoreLimits | None = None) -> None:
        self.limits = limits or StoreLimits()
        self.path = path.absolute()
        ensure_store(self.path)
        self.git = Git(self.path)
        self._listings: OrderedDict[str, Listing] = OrderedDict()
        self._written: set[str] = set()
        self._lock = threading.Lock()

    def fetch(self, remote: Remote, branch: str) -> str:
        """Bring the branch and all tags. Returns the branch's commit."""
        check_branch_name(branch)
        # Hashed, so that `a` and `a/b`, or `a` and `A` on macOS, never clash as files.
        ref = f"refs/fetched/{hashlib.sha256(branch.encode()).hexdigest()}"
        if commit := self._fetch(remote, f"refs/heads/{branch}", ref):
            return commit
        raise UserError(f"{remote.url} has no branch named {branch}. Choose a branch that exists there.")

    def fetch_commit(self, remote: Remote, commit: str, branch: str) -> None:
        """Make a commit present that was once the branch's, though the branch has moved on or is gone."""
        check_branch_name(branch)
        if self.has_commit(checked_id(commit)) or self._fetch(remote, commit, f"refs/kept/{commit}"):
            return
        self.fetch(remote, branch)  # some servers give out commits only by a branch's name
        if not self.has_commit(commit):
            raise UserError(
                f"{remote.url} no longer has the commit {commit[:12]}: the history of {branch} was "
                "rewritten. Start a new run."
            )

    def fetch_pull(self, remote: Remote, number: int) -> str:
        """The head of a pull request, from a fork too."""
        if commit := self._fetch(remote, f"refs/pull/{number:d}/head", f"refs/pulls/{number:d}"):
            return commit
        raise UserError(f"{remote.url} has no commit for pull request #{number}. Push to it, and ask again.")

    def has_commit(self, id: str) -> bool:
        if not is_object_id(id):
            return False
        return self.git.text("cat-file", "--batch-check=%(objecttype)", stdin=f"{id}\n".encode()) == "commit"

    def is_ancestor(self, commit: str, descendant: str) -> bool:
        if not self.has_commit(commit):
            return False
        return not self._read(descendant, "rev-list", "--max-count=1", commit, f"^{descendant}")

    def merge_base(self, commit: str, other: str) -> str | None:
        try:
            return self.git.text("merge-base", checked_id(commit), checked_id(other))
        except GitError as error:
            if error.stderr.strip():
                raise
            return None

    def tree_of(self, commit: str) -> str:
        name = f"{commit}^{{tree}}"
        return self._read_unchanging(name, commit, "rev-parse", "--verify", name).decode().strip()

    def entries(self, tree: str) -> Mapping[str, TreeEntry]:
        """Every file, symlink and submodule. Bytes of a name that are not UTF-8 are surrogate escapes."""
        return MappingProxyType(self.listing(tree).files)

    def listing(self, tree: str) -> Listing:
        with self._lock:
            listing = self._listings.get(tree) or _listings_in_use.get((self.path, self.limits, tree))
        if listing is None:
            listing = read_listing(self.git, tree, self.limits)
            _listings_in_use[self.path, self.limits, tree] = listing
        return self._remember(tree, listing)

    def read_blob(self, blob: str) -> bytes:
        return self._read_unchanging(f"blob {blob}", blob, "cat-file", "blob", blob)

    def apply(self, tree: str, edits: Sequence[FileEdit]) -> str:
        """The id of the tree after the edits. The policy is the caller's to check."""
        for edit in edits:
            _check_edit(edit)
        return self._rewrite(tree, edits)

    def without(self, tree: str, paths: Iterable[str]) -> str:
        """The id of the tree less these entries, however they are named."""
        return self._rewrite(tree, [FileEdit(path, FILE_MODE, None) for path in paths])

    def changes(self, old_tree: str, new_tree: str) -> list[FileChange]:
        """By path. A move is a deletion and an addition, so that it cannot hide its source."""
        old, new = self.listing(old_tree).files, self.listing(new_tree).files
        paths = [path for path, entry in new.items() if (was := old.get(path)) is not entry and was != entry]
        paths += old.keys() - new.keys()
        return [FileChange(path, old.get(path), new.get(path)) for path in sorted(paths)]

    def diff(self, old_tree: str, new_tree: str) -> bytes:
        """A patch for `git apply`. With no work tree, index or HEAD, git has no attributes to obey."""
        options = ("-r", "--patch", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv")
        trees = checked_id(old_tree), checked_id(new_tree)
        key = f"diff {old_tree} {new_tree}"
        return self._read_unchanging(key, old_tree, "diff-tree", *options, "--ignore-submodules=none", *trees)

    def commit(self, tree: str, parent: str, message: str, *, name: str, email: str, timestamp: int) -> str:
        """The same arguments give the same commit id, on any machine."""
        if "\0" in message or not (name + email).isprintable():
            raise WorkspaceError("The commit's message or author holds a control character. Remove it.")
        identity = {"NAME": name, "EMAIL": email, "DATE": f"@{timestamp:d} +0000"}
        environment = {
            f"GIT_{who}_{key}": identity[key] for who in ("AUTHOR", "COMMITTER") for key in identity
        }
        text = (message.rstrip("\n") + "\n").encode(errors="replace")
        try:
            git = replace(self.git, environment=environment)
            return git.text("commit-tree", "-p", checked_id(parent), checked_id(tree), stdin=text)
        except GitError as error:
            raise WorkspaceError(f"git refused the commit's author, tree or parent: {error.stderr}") from None

    def read_commit(self, commit: str) -> bytes:
        """The bytes that a signature covers."""
        return self._read(commit, "cat-file", "commit", commit)

    def with_signature(self, commit: str, signature: str) -> str:
        """The id of the same commit, carrying this signature."""
        headers, _, message = self.read_commit(commit).partition(b"\n\n")
        signed = b"%s\ngpgsig %s\n\n%s" % (headers, signature.replace("\n", "\n ").encode(), message)
        return self.git.text("hash-object", "-t", "commit", "-w", "--stdin", stdin=signed)

    def push(self, remote: Remote, commit: str, branch: str) -> None:
        """Create the branch at the commit, or find it already there. No branch is ever moved."""
        if not self.has_commit(checked_id(commit)):
            raise missing_object(commit)
        create_branch(self.path, remote, commit, branch)

    def fast_forward(self, remote: Remote, commit: str, branch: str, *, parent: str) -> None:
        """Move the branch from `parent` on to the commit. A branch that is anywhere else stays there."""
        if not self.has_commit(checked_id(commit)):
            raise missing_object(commit)
        if not self.is_ancestor(parent, commit):
            raise WorkspaceError(f"{commit[:12]} is not built on {parent[:12]}, so it was not pushed.")
        create_branch(self.path, remote, commit, branch, ancestor=parent)

    def nearest_tag(self, commit: str) -> tuple[str, int] | None:
        """The nearest tag with a digit in its name, and the number of commits since."""
        options = ("--tags", "--long", "--always", "--match=*[0-9]*")
        described = self._read(commit, "describe", *options, commit).decode(errors="replace")
        if "-" not in described:
            return None
        tag, distance, _ = described.rsplit("-", 2)
        return tag, int(distance)

    def snapshot(self, tree: str, policy: Policy) -> Snapshot:
        return Snapshot(self.git, tree, self.entries(tree), policy)

    def _fetch(self, remote: Remote, source: str, ref: str) -> str | None:
        with connect(remote, self.path) as connection, fetch_turn(self.path) as turn:
            # Kept as one pack, a fetch arrives whole or not at all: no commit is here without its files.
            config = {**connection.git.config, "fetch.unpackLimit": "1"}
            room, seconds = self.limits.fetch_mb * MB, self.limits.fetch_seconds
            git = replace(connection.git, config=config, keep_open=(turn,), largest_file=room)
            refspecs = f"+{source}:{ref}", "+refs/tags/*:refs/tags/*"
            try:
                git.run("fetch", *_FETCH_OPTIONS, "--", connection.url, *refspecs, timeout=seconds)
            except GitTimeoutError:
                # With nothing on its way, the remote is away rather than large.
                if drop_unfinished_packs(self.path):
                    raise self.limits.fetch_too_slow() from None
                raise
            except GitError as error:
                if drop_unfinished_packs(self.path) >= room:
                    raise self.limits.fetch_too_large() from None
                if any(phrase in error.stderr for phrase in _NOT_ON_REMOTE):
                    return None
                raise
            merge_packs(replace(self.git, keep_open=(turn,)), self.path)
            return self.git.text("rev-parse", "--verify", f"{ref}^{{commit}}")

    def _read(self, object_id: str, *args: str) -> bytes:
        checked_id(object_id)
        try:
            return self.git.run(*args)
        except GitError as error:
            raise WorkspaceError(
                f"The git store lacks an object or cannot read it. Fetch the repository again. ({error})"
            ) from None

    def _read_unchanging(self, key: str, object_id: str, *args: str) -> bytes:
        if (content := recent.get((self.path, key))) is None:
            recent.keep((self.path, key), content := self._read(object_id, *args))
        return content

    def _rewrite(self, tree: str, edits: Sequence[FileEdit]) -> str:
        listing = rewrite(self.git, self.listing(tree), edits, self._written)
        self._written.add(listing.folders[""])
        return self._remember(listing.folders[""], listing).folders[""]

    def _remember(self, tree: str, listing: Listing) -> Listing:
        with self._lock:
            self._listings[tree] = listing
            self._listings.move_to_end(tree)
            while len(self._listings) > _CACHED_TREES:
                self._listings.popitem(last=False)
        return listing


def _check_edit(edit: FileEdit) -> None:
    shown = printable_path(edit.path[:200])
    if "\0" in edit.path or not {"", ".", "..", ".git"}.isdisjoint(edit.path.lower().split("/")):
        raise WorkspaceError(f"{shown} is not a path that git can hold. Use a plain relative path.")
    if edit.content is not None and edit.mode not in (FILE_MODE, EXECUTABLE_MODE, SYMLINK_MODE):
        raise WorkspaceError(f"{shown} cannot have the mode {edit.mode}. Write a file or a symlink.")
