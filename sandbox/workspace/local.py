"""Repositories on this machine. git is never pointed at one, so its config and hooks are never read.

git gets a stand-in instead: a bare repository of our own whose objects and refs are links to the real ones.
"""

import os
import re
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from policy import UserError

_LINKED = ("objects", "refs", "packed-refs", "reftable")
_MAX_CONTROL_FILE = 4 * 1024 * 1024
_MAX_PATHS = 1000
_SHA256 = re.compile(rb"(?im)^\s*objectformat\s*=\s*\"?sha256")
_STAND_IN_CONFIG = """\
[core]
repositoryformatversion = 1
bare = true
hooksPath = /dev/null
[receive]
autogc = false
denyDeletes = true
denyNonFastForwards = true
unpackLimit = 1
[uploadpack]
allowAnySHA1InWant = true
"""


@dataclass(frozen=True, slots=True)
class LocalRepository:
    top: Path
    git_dir: Path
    common_dir: Path  # differs from git_dir in a linked work tree


def local_repository_paths(path: Path) -> list[Path]:
    """The real paths of all that is read for this repository, for checking against the allowed roots."""
    repository = locate(path)
    git_dir, common = repository.git_dir, repository.common_dir
    found = [repository.top, git_dir, common]
    with _explained(path):
        named = [repository.top / ".git", git_dir / "HEAD", git_dir / "commondir"]
        named += [common / name for name in (*_LINKED, "shallow", "config")]
        found += [_real(item) for item in named if item.is_symlink()]
        object_dirs = _with_alternates(_real(common / "objects"))
        found += object_dirs[1:]
        found += _link_targets([*object_dirs, _real(common / "refs"), _real(common / "reftable")])
    return list(dict.fromkeys(found))


def locate(path: Path) -> LocalRepository:
    """The repository whose top is exactly this folder. Folders above it are not searched."""
    with _explained(path):
        top = _real(path)
        marker = top / ".git"
        git_dir = _real(marker) if marker.exists() else top
        if git_dir.is_file() and (pointer := _read(git_dir)).startswith(b"gitdir: "):
            git_dir = _real(top / os.fsdecode(pointer.removeprefix(b"gitdir: ").rstrip(b"\r\n")))
        common = _real(git_dir / os.fsdecode(_read(git_dir / "commondir").rstrip(b"\r\n")))
        if (git_dir / "HEAD").is_file() and (common / "objects").is_dir() and (common / "refs").is_dir():
            return LocalRepository(top, git_dir, common)
    raise UserError(
        f"{path} is not the top of a git repository. Give the folder that holds .git, or a bare repository."
    )


@contextmanager
def stand_in(repository: LocalRepository) -> Iterator[Path]:
    common = repository.common_dir
    with tempfile.TemporaryDirectory(prefix="forgeai-git-") as name:
        view = Path(name)
        with _explained(repository.top):
            if _SHA256.search(_read(common / "config")):
                raise UserError(f"{repository.top} uses SHA-256 object ids. Connect a SHA-1 repository.")
            for linked in _LINKED:
                if (common / linked).exists():
                    (view / linked).symlink_to(common / linked)
            (view / "HEAD").write_bytes(_read(repository.git_dir / "HEAD"))
            if shallow := _read(common / "shallow"):
                (view / "shallow").write_bytes(shallow)
            reftable = "[extensions]\nrefStorage = reftable\n" if (common / "reftable").is_dir() else ""
            (view / "config").write_text(_STAND_IN_CONFIG + reftable)
        yield view


def _with_alternates(objects: Path) -> list[Path]:
    found = [objects]
    for folder in found:
        for line in _read(folder / "info" / "alternates").split(b"\n"):
            if line.startswith(b'"') or len(found) > _MAX_PATHS:
                raise UserError(f"{folder} has alternates that cannot be checked. Connect a full clone.")
            if line and not line.startswith(b"#"):
                # Some versions of git resolve ".." before they follow links, others after.
                named = folder / os.fsdecode(line)
                found += {_real(named), _real(Path(os.path.normpath(named)))}.difference(found)
    return found


def _link_targets(folders: list[Path]) -> list[Path]:
    targets: list[Path] = []
    pending, seen = [folder for folder in folders if folder.is_dir()], set(folders)
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_symlink():
                    # Links could lead anywhere, the whole disk included, so they are named but not walked.
                    target = _real(Path(entry.path))
                    if target.is_dir() and _holds_links_or_folders(target):
                        raise UserError(f"{entry.path} links to a nested folder. Connect a plain clone.")
                    targets.append(target)
                elif entry.is_dir() and (folder := Path(entry.path)) not in seen:
                    seen.add(folder)
                    pending.append(folder)
    return targets


def _holds_links_or_folders(folder: Path) -> bool:
    with os.scandir(folder) as entries:
        return any(not entry.is_file(follow_symlinks=False) for entry in entries)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _read(path: Path) -> bytes:
    """One of git's small files; empty if it is absent. A pipe in its place must not block us."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except (FileNotFoundError, NotADirectoryError):
        return b""
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_CONTROL_FILE:
            raise UserError(f"{path} is not the small plain file that git keeps there. Mend the repository.")
        return os.read(descriptor, _MAX_CONTROL_FILE)
    finally:
        os.close(descriptor)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it names an invalid path"
        raise UserError(
            f"The repository at {str(path)!r} cannot be read: {cause}. "
            "Check the path, and that the user who runs ForgeAI may read it."
        ) from None
