"""What the policy lets out of a tree: the files that go into a container."""

from collections.abc import Generator, Iterable, Mapping
from copy import copy
from types import MappingProxyType

from policy import Policy, printable_path
from sandbox.workspace import tarring
from sandbox.workspace.entries import SUBMODULE_MODE, SYMLINK_MODE, TreeEntry
from sandbox.workspace.objects import read_objects
from sandbox.workspace.runner import Git

LFS_POINTER_START = b"version https://git-lfs.github.com/spec/"

_LFS_POINTER_SIZES = range(100, 1024)
_LINK_TARGET_SIZES = range(1, 4096)
_MOST_REMEMBERED = 100_000
# Blobs that were read and are no LFS pointers. Every run asks about much the same ones.
_plain_blobs: set[str] = set()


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
        unknown = list({entry.blob for entry in small} - _plain_blobs)
        contents = zip(unknown, read_objects(self._git, unknown), strict=True)
        pointers = {blob for blob, content in contents if content.startswith(LFS_POINTER_START)}
        if len(_plain_blobs) > _MOST_REMEMBERED:
            _plain_blobs.clear()
        _plain_blobs.update(set(unknown) - pointers)
        return _printable(entry.path for entry in small if entry.blob in pointers)

    def tar_bytes(self, paths: Iterable[str]) -> int:
        """The length of `tar` for these paths, all of which are in `files`."""
        return tarring.tar_bytes(map(self.files.__getitem__, paths))

    def tar(self, paths: Iterable[str] | None = None, *, mtime: int) -> Generator[bytes, None, None]:
        """The files exactly as stored. Of `paths`, those that are absent or withheld are left out."""
        chosen = self.files.keys() if paths is None else self.files.keys() & set(paths)
        return tarring.tar(self._git, [self.files[path] for path in chosen], mtime)


def _printable(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(map(printable_path, paths)))
