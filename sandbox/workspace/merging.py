"""Carries a change over to a newer base: a three-way merge of trees, one changed path at a time.

`git merge-tree` would need git 2.40, and settles what it cannot mark by keeping either side. Here git only
finds renames and merges lines, in files of our own naming, so no attribute or merge driver has a say.
"""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from sandbox.toolchains.paths import is_lock_path
from sandbox.workspace.entries import EXECUTABLE_MODE, FILE_MODE, FileChange, FileEdit, TreeEntry
from sandbox.workspace.moves import moves
from sandbox.workspace.runner import Git, GitError
from sandbox.workspace.store import GitStore
from sandbox.workspace.trees import parents_of

# Takes the change's version of each file whose conflict cannot be marked line by line.
ASIDE = "forgeai-conflicts/"
BASE_LABEL, CHANGE_LABEL = "the new base", "your change"
MAX_MERGED_BYTES = 4 * 1024 * 1024
_REGULAR = (FILE_MODE, EXECUTABLE_MODE)


@dataclass(frozen=True, slots=True)
class Conflict:
    path: str
    what: str
    # In a marked file: how many lines like the markers' `=======` are the file's own.
    own_dividers: int | None = None


@dataclass(frozen=True, slots=True)
class Merged:
    tree: str
    conflicts: tuple[Conflict, ...]


def merge_trees(
    store: GitStore, old_base: str, change: str, new_base: str, *, may_write: Callable[[str], bool]
) -> Merged:
    """A conflict never costs the base anything: its lines are marked, or its version stays."""
    return _Merge(store, old_base, change, new_base, may_write).run()


def dividers_in(content: bytes) -> int:
    return sum(line.strip() == b"=======" for line in content.split(b"\n"))


def has_markers(content: bytes) -> bool:
    return any(mark.encode() in content for mark in (f"<<<<<<< {BASE_LABEL}", f">>>>>>> {CHANGE_LABEL}"))


@dataclass
class _Merge:
    store: GitStore
    old_base: str
    change: str
    new_base: str
    may_write: Callable[[str], bool]
    deleted: set[str] = field(default_factory=set)
    # Each with the change's file that it comes from.
    written: list[tuple[FileEdit, TreeEntry]] = field(default_factory=list)
    aside: list[FileEdit] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)

    def run(self) -> Merged:
        changes, theirs = self.store.changes(self.old_base, self.change), self.store.entries(self.new_base)
        # Renames matter only where both sides touched a file, and finding them is slow.
        contested = [each for each in changes if each.old and theirs.get(each.path) != each.old]
        their_moves = self.renames(self.new_base, {each.path for each in contested} - theirs.keys())
        our_moves = self.renames(self.change, {each.path for each in contested if not each.new})
        for each in changes:
            if each.path not in our_moves.values():
                self.carry(each, our_moves.get(each.path, each.path), their_moves.get(each.path, each.path))

        staying = theirs.keys() - self.deleted
        folders = {folder for path in staying for folder in parents_of(path)}
        edits = [FileEdit(path, FILE_MODE, None) for path in self.deleted]
        for edit, ours in self.written:
            if edit.path in folders or not staying.isdisjoint(parents_of(edit.path)):
                self.set_aside(ours, "One side has a file where the other has a folder.", edit.content)
            else:
                edits.append(edit)
        return Merged(self.store.apply(self.new_base, [*edits, *self.aside]), tuple(self.conflicts))

    def renames(self, tree: str, sources: set[str]) -> dict[str, str]:
        if not sources:
            return {}
        return {old: new for old, new in moves(self.store, self.old_base, tree) if old in sources}

    def carry(self, change: FileChange, our_path: str, their_path: str) -> None:
        our_files, their_files = self.store.entries(self.change), self.store.entries(self.new_base)
        path, old, ours, theirs = (
            change.path,
            change.old,
            our_files.get(our_path),
            their_files.get(their_path),
        )
        target = their_path if our_path == path else our_path
        if ours is None:
            if theirs == old:
                self.deleted.add(path)
            elif theirs:
                what = "The change deletes this file, which the base has edited or moved here. It is kept."
                self.conflicts.append(Conflict(their_path, what))
        elif theirs is None and old:
            self.set_aside(ours, "The base has deleted this file.")
        elif theirs is None:
            self.written.append((FileEdit(path, ours.mode, self.store.read_blob(ours.blob)), ours))
        elif their_path not in (path, target):
            self.set_aside(ours, f"The base has moved {path} to {their_path} instead.")
        elif (target != our_path and target in our_files) or (target != their_path and target in their_files):
            self.set_aside(ours, f"One side moved {path} to {target}, where the other added a file.")
        elif target != our_path and not self.may_write(target):
            self.set_aside(ours, f"The base has moved this file to {target}, which may not be changed.")
        elif edit := self.combine(target, old, ours, theirs):
            self.written.append((edit, ours))
            self.deleted |= {their_path} - {target}

    def combine(
        self, path: str, old: TreeEntry | None, ours: TreeEntry, theirs: TreeEntry
    ) -> FileEdit | None:
        sides = [side for side in (theirs, old, ours) if side]
        mode = _one_sided(old.mode if old else "", ours.mode, theirs.mode)
        blob = _one_sided(old.blob if old else "", ours.blob, theirs.blob)
        are_regular = all(side.mode in _REGULAR for side in sides)
        if not mode or not (
            are_regular or (mode, blob) in {(side.mode, side.blob) for side in (ours, theirs)}
        ):
            self.set_aside(ours, "The two sides differ in this file's mode, or it is a link.")
            return None
        if blob:
            return FileEdit(path, mode, self.store.read_blob(blob))
        if max(side.size for side in sides) > MAX_MERGED_BYTES:
            self.set_aside(ours, "Both sides changed this file, which is too large to merge.")
            return None
        texts = [self.store.read_blob(side.blob) if side else b"" for side in (theirs, old, ours)]
        if any(b"\0" in text for text in texts):
            self.set_aside(ours, "Both sides changed this binary file.")
            return None
        content, clashes = _merge_lines(texts)
        if clashes and is_lock_path(path):
            what = "Both sides changed this lock file. The base's is kept, to be updated from the manifests."
            self.conflicts.append(Conflict(path, what))
            return None
        if clashes:
            what = "Both sides changed the same lines, which are marked."
            self.conflicts.append(Conflict(path, what, dividers_in(content) - clashes))
        return FileEdit(path, mode, content)

    def set_aside(self, ours: TreeEntry, why: str, merged: bytes | None = None) -> None:
        content = self.store.read_blob(ours.blob) if merged is None else merged
        self.aside.append(FileEdit(ASIDE + ours.path, ours.mode, content))
        self.conflicts.append(Conflict(ours.path, f"{why} The change's version is in {ASIDE}{ours.path}."))


def _one_sided(old: str, ours: str, theirs: str) -> str:
    """Empty if each side changed it in its own way."""
    return theirs if ours in (old, theirs) else ours if theirs == old else ""


def _merge_lines(texts: list[bytes]) -> tuple[bytes, int]:
    """Of the new base's, the old base's and the change's text. Also gives the number of marked places."""
    with tempfile.TemporaryDirectory(prefix="forgeai-merge-") as folder:
        files = [Path(folder, name) for name in ("new", "old", "change")]
        for file, text in zip(files, texts, strict=True):
            file.write_bytes(text)
        try:
            Git().run("merge-file", "-L", BASE_LABEL, "-L", "old", "-L", CHANGE_LABEL, *map(str, files))
        except GitError as error:
            # The status counts conflicts, up to 127.
            if not 0 < error.status < 128:
                raise
            merged = files[0].read_bytes()
            return merged, merged.count(f"<<<<<<< {BASE_LABEL}".encode())
        return files[0].read_bytes(), 0
