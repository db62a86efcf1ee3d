"""Lists a tree, and makes a changed one by rewriting only the folders above the changes.

git's index is not used: it costs time for every file, and it drops or refuses entries that it dislikes.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

from policy import printable_path
from sandbox.workspace.entries import FileEdit, TreeEntry
from sandbox.workspace.errors import WorkspaceError
from sandbox.workspace.limits import MB, StoreLimits
from sandbox.workspace.objects import ObjectBatch, checked_id, missing_object, read_trees
from sandbox.workspace.runner import MAX_OUTPUT, Git, GitError

_TREE_MODE = b"40000"
# With an average path of 190 bytes. Longer ones count as more files.
_BYTES_AN_ENTRY = 256
_RAW_ENTRY = re.compile(rb"([0-7]+) ([^\0]+)\0(.{20})", re.DOTALL)

_Folder = dict[bytes, tuple[bytes, bytes]]  # name -> mode, binary id


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Listing:
    """All of a tree. Never changed once made. The root is the folder ""."""

    files: dict[str, TreeEntry]
    folders: dict[str, str]


def encode_path(path: str) -> bytes:
    return path.encode(errors="surrogateescape")


def parents_of(path: str) -> Iterator[str]:
    """The folders above a path, nearest first, ending with the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def read_listing(git: Git, tree: str, limits: StoreLimits | None = None) -> Listing:
    limits = limits or StoreLimits()
    try:
        root = git.text("rev-parse", "--verify", "--quiet", f"{checked_id(tree)}^{{tree}}")
    except GitError:
        raise missing_object(tree) from None
    try:
        output = _list_tree(git, root, limits)
    except GitError as error:
        raise _malformed(f"git cannot list it ({error.stderr[:200]})") from None
    files: dict[str, TreeEntry] = {}
    folders = {"": root}
    for record in output.decode(errors="surrogateescape").split("\0")[:-1]:
        details, _, path = record.partition("\t")
        mode, kind, object_id, size = details.split()
        if path in files or path in folders or path.rpartition("/")[0] not in folders:
            # A symlink and a folder of one name would let an archive write through the link.
            raise _malformed(f"the name {printable_path(path[:200])} is there twice, or holds a slash")
        if kind == "tree":
            folders[path] = object_id
        elif kind == "blob" and not size.isdigit():
            raise missing_object(object_id)
        else:
            files[path] = TreeEntry(path, mode, object_id, int(size) if kind == "blob" else 0)
    if (total := sum(entry.size for entry in files.values())) > limits.tree_mb * MB:
        raise limits.tree_too_large(total)
    return Listing(files, folders)


def _list_tree(git: Git, root: str, limits: StoreLimits) -> bytearray:
    output, count, room = bytearray(), 0, max(MAX_OUTPUT, limits.files * _BYTES_AN_ENTRY)
    with closing(git.stream("ls-tree", "-r", "-t", "-l", "-z", root)) as chunks:
        for chunk in chunks:
            output += chunk
            count += chunk.count(b"\0")
            if count > limits.files or len(output) > room:
                raise limits.too_many_files()
    return output


def rewrite(git: Git, listing: Listing, edits: Iterable[FileEdit], stored: Container[str] = ()) -> Listing:
    """Write the tree that the edits lead to, unless it is `stored`. Of edits to one path, the last counts."""
    final = {edit.path: edit for edit in edits}
    final = {path: edit for path, edit in final.items() if edit.content is not None or path in listing.files}
    if not final:
        return listing
    touched = {folder for path in final for folder in parents_of(path)}
    contents = _read_folders(git, listing, touched)
    files, folders, batch = dict(listing.files), dict(listing.folders), ObjectBatch()

    for path, edit in final.items():
        parent, name = _split(path)
        if files.pop(path, None) and not contents[parent].pop(name, None):
            raise _malformed(f"the name {printable_path(path)} holds a slash")
        if edit.content is not None:
            files[path] = TreeEntry(path, edit.mode, batch.add("blob", edit.content), len(edit.content))

    written: dict[str, list[TreeEntry]] = defaultdict(list)
    for path in final.keys() & files.keys():
        written[_split(path)[0]].append(files[path])
    # Deepest first: a folder's id is part of its parent, and an emptied folder frees its name.
    for folder in sorted(touched, key=len, reverse=True):
        content = contents[folder]
        for entry in written[folder]:
            if entry.path in folders:
                raise _clash(entry.path)
            content[_split(entry.path)[1]] = (entry.mode.encode(), bytes.fromhex(entry.blob))
        parent, name = _split(folder)
        if content and folder in files:
            raise _clash(folder)
        if content or not folder:
            folders[folder] = batch.add("tree", _serialize(content))
            if folder:
                contents[parent][name] = (_TREE_MODE, bytes.fromhex(folders[folder]))
        elif folders.pop(folder, None):
            contents[parent].pop(name, None)
    if folders[""] not in stored:
        batch.write(git)
    return Listing(files, folders)


def _read_folders(git: Git, listing: Listing, wanted: set[str]) -> dict[str, _Folder]:
    contents: dict[str, _Folder] = {folder: {} for folder in wanted}
    present = [folder for folder in wanted if folder in listing.folders]
    raw_trees = read_trees(git, [listing.folders[folder] for folder in present])
    for folder, raw in zip(present, raw_trees, strict=True):
        contents[folder] = {name: (mode, object_id) for mode, name, object_id in _RAW_ENTRY.findall(raw)}
    return contents


def _serialize(content: _Folder) -> bytes:
    def git_order(name: bytes) -> bytes:
        return name + b"/" if content[name][0].lstrip(b"0") == _TREE_MODE else name

    return b"".join(
        b"%s %s\0%s" % (content[name][0].lstrip(b"0"), name, content[name][1])
        for name in sorted(content, key=git_order)
    )


def _split(path: str) -> tuple[str, bytes]:
    parent, _, name = path.rpartition("/")
    return parent, encode_path(name)


def _clash(path: str) -> WorkspaceError:
    return WorkspaceError(f"{printable_path(path)} cannot be both a file and a folder. Choose another name.")


def _malformed(why: str) -> WorkspaceError:
    return WorkspaceError(f"The repository's tree is malformed: {why}. Check it with `git fsck` and mend it.")
