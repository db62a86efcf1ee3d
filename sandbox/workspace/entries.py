"""Plain values that describe trees, changes and remotes."""

from dataclasses import dataclass, field

FILE_MODE = "100644"
EXECUTABLE_MODE = "100755"
SYMLINK_MODE = "120000"
SUBMODULE_MODE = "160000"


@dataclass(frozen=True, slots=True)
class TreeEntry:
    path: str
    mode: str
    blob: str
    size: int


@dataclass(frozen=True, slots=True)
class FileEdit:
    """One path's new state, enough to redo the edit on an empty disk. No content means deleted."""

    path: str
    mode: str
    content: bytes | None


@dataclass(frozen=True, slots=True)
class FileChange:
    """One path in a diff of two trees. A missing side means added or deleted."""

    path: str
    old: TreeEntry | None
    new: TreeEntry | None


@dataclass(frozen=True, slots=True)
class Remote:
    """An http(s) URL without credentials, or the real path of a local repository."""

    url: str
    authorization: str = field(default="", repr=False)
