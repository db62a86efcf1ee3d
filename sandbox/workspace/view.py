"""One tree as an agent may see it. Every path that a tool is given passes through here."""

import unicodedata
from difflib import get_close_matches
from functools import cached_property

from policy import Access, Decision, Effect, Policy, normalize_path, printable_path
from sandbox.workspace.entries import SUBMODULE_MODE, SYMLINK_MODE, TreeEntry
from sandbox.workspace.errors import DeniedError, WorkspaceError
from sandbox.workspace.trees import Listing, parents_of


class TreeView:
    def __init__(self, listing: Listing, policy: Policy) -> None:
        self.files = listing.files
        self.folders = listing.folders
        self.policy = policy

    @cached_property
    def readable(self) -> dict[str, TreeEntry]:
        return {path: entry for path, entry in self.files.items() if self.policy.can_read(path)}

    @cached_property
    def withheld(self) -> set[str]:
        return self.files.keys() - self.readable.keys()

    def resolve(self, raw: str, access: Access) -> str:
        """The path as the tree spells it, once the policy allows it and nothing on the way is a link."""
        require(self.policy.check_path(raw, access))
        path = self._as_stored(normalize_path(raw))
        if access == Access.WRITE:
            require(self.policy.check_path(path, access))
        elif path in self.files and not self.policy.can_read(path):
            raise refusal("invalid-path", f"{printable_path(path)} is withheld. Work without it.")
        self.refuse_links_above(path)
        return path

    def refuse_links_above(self, path: str) -> None:
        for parent in parents_of(path):
            if entry := self.files.get(parent):
                refuse_link(entry)

    def existing_file(self, path: str) -> TreeEntry:
        if entry := self.files.get(path):
            return entry
        if path in self.folders:
            name = printable_path(path) or "The root"
            raise WorkspaceError(f"{name} is a folder. Name a file; list_directory shows what it holds.")
        raise self.not_found(path)

    def require_room_for_file(self, path: str) -> None:
        if path in self.folders:
            raise WorkspaceError(f"{path} is a folder. Name a file inside it, or choose another name.")
        self.require_no_file_above(path)

    def require_no_file_above(self, path: str) -> None:
        for parent in parents_of(path):
            if parent in self.files:
                raise WorkspaceError(f"{parent} is a file, so it cannot be a folder. Choose another name.")

    def not_found(self, path: str) -> WorkspaceError:
        near = ", ".join(map(printable_path, self._near(path)))
        remedy = f"Did you mean: {near}?" if near else "Use list_directory or grep_search to find it."
        return WorkspaceError(f"There is no file or folder {printable_path(path)}. {remedy}")

    def _near(self, path: str) -> list[str]:
        known = [*self.readable, *{folder for file in self.readable for folder in parents_of(file)}]
        parent, _, name = path.lower().rpartition("/")
        namesakes = [other for other in known if other.lower().rpartition("/")[2] == name]
        siblings = [other for other in known if other.lower().rpartition("/")[0] == parent]
        near = get_close_matches(path, namesakes[:500], n=3, cutoff=0)
        near += get_close_matches(path, siblings[:500] or known[:500], n=3, cutoff=0.7)
        return list(dict.fromkeys(filter(None, near)))[:5]

    def _as_stored(self, path: str) -> str:
        """A model writes accents composed and odd bytes as we showed them, whatever the tree holds."""
        if path in self.files or path in self.folders or (path.isascii() and "\\" not in path):
            return path
        for known in (path, *parents_of(path)):
            if known in self.files or known in self.folders:
                break
            if stored := self._spellings.get(unicodedata.normalize("NFC", known)):
                return stored + path[len(known) :]
        return path

    @cached_property
    def _spellings(self) -> dict[str, str]:
        odd = (path for path in (*self.files, *self.folders) if not (path.isascii() and path.isprintable()))
        return {unicodedata.normalize("NFC", printable_path(path)): path for path in odd}


def require(decision: Decision) -> None:
    if not decision.allowed:
        raise DeniedError(decision)


def refusal(rule: str, reason: str) -> DeniedError:
    return DeniedError(Decision(Effect.DENY, rule, reason))


def refuse_link(entry: TreeEntry) -> None:
    if entry.mode == SYMLINK_MODE:
        name = printable_path(entry.path)
        raise refusal("symlink", f"{name} is a symlink, which is never followed. Use the real path instead.")
    refuse_submodule(entry)


def refuse_submodule(entry: TreeEntry) -> None:
    if entry.mode == SUBMODULE_MODE:
        name = printable_path(entry.path)
        raise refusal("submodule", f"{name} is a submodule, whose files are not fetched. Work without it.")
