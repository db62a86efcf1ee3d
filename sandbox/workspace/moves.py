"""Files that were moved or copied from one tree to another, as git judges by their content."""

from collections.abc import Callable

from sandbox.workspace.objects import checked_id
from sandbox.workspace.store import GitStore

_CANDIDATES = 2000


def moves(store: GitStore, old_tree: str, new_tree: str, *, copies: bool = False) -> list[tuple[str, str]]:
    """Old and new paths. Like git's own merge, this pairs no empty files: they are all alike."""
    finding = "--find-copies" if copies else "--find-renames"
    options = (
        "-r",
        "-z",
        "--name-status",
        finding,
        "--no-rename-empty",
        f"-l{_CANDIDATES}",
        "--diff-filter=RC",
    )
    fields = store.git.text("diff-tree", *options, checked_id(old_tree), checked_id(new_tree)).split("\0")
    return list(zip(fields[1::3], fields[2::3], strict=True))


def copies_of_withheld(store: GitStore, base: str, tree: str, can_read: Callable[[str], bool]) -> set[str]:
    """Paths in `tree` that may be read by their name, but hold a withheld file, or most of one."""
    old, new = store.entries(base), store.entries(tree)
    withheld = {each.blob for each in (*old.values(), *new.values()) if each.size and not can_read(each.path)}
    if not withheld:
        return set()
    # What can be read in the base is no secret, such as an example that equals the real file.
    public = {each.blob for each in old.values() if can_read(each.path)}
    withheld -= public
    found = {path for path, each in new.items() if each.blob in withheld}
    # Git takes only deleted and changed files for sources.
    readable = store.without(tree, [path for path in new if not can_read(path)])
    found |= {
        target
        for source, target in moves(store, base, readable, copies=True)
        if old[source].blob in withheld and new[target].blob not in public
    }
    return set(filter(can_read, found))
