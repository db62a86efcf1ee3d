"""What the policy lets out of a tree: the files that go into a container."""

import tarfile
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from copy import copy
from types import MappingProxyType

from policy import Policy, printable_path
from sandbox.workspace.entries import EXECUTABLE_MODE, SUBMODULE_MODE, SYMLINK_MODE, TreeEntry
from sandbox.workspace.objects import read_objects, stream_objects
from sandbox.workspace.runner import Git
from sandbox.workspace.trees import encode_path

LFS_POINTER_START = b"version https://git-lfs.github.com/spec/"

_LFS_POINTER_SIZES = range(100, 1024)
_LINK_TARGET_SIZES = range(1, 4096)
_CHUNK = 256 * 1024


class Snapshot:
    """`withheld`, `submodules` and `lfs_pointers()` are for people to read, so their paths are printable."""

    def __init__(self, git: Git, tree: str, entries: Mapping[str, TreeEntry], policy: Policy) -> None:
        files: dict[str, TreeEntry] = {}
        withheld: list[str] = []
        submodules: list[str] = []
        for path, entry in entries.items():
            impossible_link = entry.mode == SYMLINK_MODE and entry.size not in _LINK_TARGET_SIZES
            if impossible_link or not policy.can_read(path):
                withheld.append(path)
            elif entry.mode == SUBMODULE_MODE:
                submodules.append(path)
            else:
                files[path] = entry
        self._git = git
        self.tree = tree
        # For a view from `within`, the snapshot that it is part of.
        self.whole: Snapshot | None = None
        self.files: Mapping[str, TreeEntry] = MappingProxyType(files)
        self.withheld = _printable(withheld)
        self.submodules = _printable(submodules)

    def read(self, path: str) -> bytes | None:
        """None if the path is absent, withheld or a symlink."""
        entry = self.files.get(path)
        if entry is None or entry.mode == SYMLINK_MODE:
            return None
        return self._git.run("cat-file", "blob", entry.blob)

    def within(self, folder: str) -> "Snapshot":
        """For reading one project of a monorepo: `files` and `read` take paths from that folder."""
        if not folder:
            return self
        view, prefix = copy(self), f"{folder}/"
        view.whole = self
        view.files = MappingProxyType(
            {
                path.removeprefix(prefix): entry
                for path, entry in self.files.items()
                if path.startswith(prefix)
            }
        )
        return view

    def lfs_pointers(self) -> tuple[str, ...]:
        """The files that stand for content in Git LFS, which is never fetched."""
        small = [entry for entry in self.files.values() if entry.size in _LFS_POINTER_SIZES]
        contents = read_objects(self._git, [entry.blob for entry in small])
        return _printable(
            entry.path
            for entry, content in zip(small, contents, strict=True)
            if content.startswith(LFS_POINTER_START)
        )

    def tar_bytes(self, paths: Iterable[str]) -> int:
        """The length of `tar` for these paths, all of which are in `files`."""
        entries = (self.files[path] for path in paths)
        return sum(map(_member_bytes, entries)) + 2 * tarfile.BLOCKSIZE

    def tar(self, paths: Iterable[str] | None = None, *, mtime: int) -> Generator[bytes, None, None]:
        """The files exactly as stored. Of `paths`, those that are absent or withheld are left out."""
        chosen = self.files.keys() if paths is None else self.files.keys() & set(paths)
        # Links come last, so no file can be unpacked through one, even where names ignore case.
        entries = sorted(
            (self.files[path] for path in chosen), key=lambda e: (e.mode == SYMLINK_MODE, e.path)
        )
        pending = bytearray()
        with closing(stream_objects(self._git, [entry.blob for entry in entries])) as contents:
            for entry, pieces in zip(entries, contents, strict=True):
                for piece in _member(entry, pieces, mtime):
                    pending += piece
                    if len(pending) >= _CHUNK:
                        yield bytes(pending)
                        pending.clear()
        yield bytes(pending) + bytes(2 * tarfile.BLOCKSIZE)


def _member(entry: TreeEntry, pieces: Iterator[bytes], mtime: int) -> Iterator[bytes]:
    info = tarfile.TarInfo(entry.path)
    info.mtime = mtime
    if entry.mode == SYMLINK_MODE:
        info.type, info.mode = tarfile.SYMTYPE, 0o777
        # A NUL ends the target, and keeps the member as long as `tar_bytes` says.
        target = b"".join(pieces).partition(b"\0")[0].ljust(entry.size, b"\0")
        info.linkname = target.decode(errors="surrogateescape")
    else:
        info.size, info.mode = entry.size, 0o755 if entry.mode == EXECUTABLE_MODE else 0o644
    # The GNU format keeps a name's bytes whatever the locale of the tar that unpacks it.
    yield info.tobuf(tarfile.GNU_FORMAT, "utf-8", "surrogateescape")
    yield from pieces
    yield bytes(-info.size % tarfile.BLOCKSIZE)


def _member_bytes(entry: TreeEntry) -> int:
    name, link = len(encode_path(entry.path)), entry.mode == SYMLINK_MODE
    return _long_name_bytes(name) + tarfile.BLOCKSIZE + (_long_name_bytes if link else _padded)(entry.size)


def _long_name_bytes(length: int) -> int:
    return tarfile.BLOCKSIZE + _padded(length + 1) if length > tarfile.LENGTH_NAME else 0


def _padded(size: int) -> int:
    return size + -size % tarfile.BLOCKSIZE


def _printable(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(map(printable_path, paths)))
