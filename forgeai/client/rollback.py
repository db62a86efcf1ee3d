"""Puts files back as they were. `git apply` removes all that it changes, and can then fail to write them."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from policy import UserError

Before = dict[Path, os.stat_result | None]


@contextmanager
def rolled_back_on_failure(root: Path, names: Iterable[str], *, copies_in: Path) -> Iterator[None]:
    files = {root / name for name in names}
    # Folders come before what they hold.
    paths = sorted({path for file in files for path in (file, *file.parents) if root in path.parents})
    before = {path: look_at(path) for path in paths}
    copies = Path(tempfile.mkdtemp(prefix="forgeai-before-", dir=copies_in))
    try:
        for path, was in before.items():
            if was and (stat.S_ISREG(was.st_mode) or stat.S_ISLNK(was.st_mode)):
                copy = copies / path.relative_to(root)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, copy, follow_symlinks=False)
    except OSError as error:
        shutil.rmtree(copies)
        raise UserError(f"Your files could not be saved first, so nothing was changed: {error}") from None
    try:
        yield
    except BaseException:
        try:
            restore(before, root, copies)
        except OSError as error:
            raise UserError(f"Not every file could be put back: {error}. The rest are in {copies}.") from None
        shutil.rmtree(copies)
        raise
    shutil.rmtree(copies)
    keep_permissions(before)


def look_at(path: Path) -> os.stat_result | None:
    """None for what lies beyond a link, which is not the checkout's."""
    with suppress(OSError, RuntimeError):
        if path.name != ".." and path.parent.resolve() == path.parent:
            return path.lstat()
    return None


def is_untouched(was: os.stat_result | None, now: os.stat_result | None) -> bool:
    if was is None or now is None:
        return was is now
    if stat.S_ISDIR(was.st_mode):
        return stat.S_ISDIR(now.st_mode)
    return (was.st_ino, was.st_ctime_ns, was.st_size) == (now.st_ino, now.st_ctime_ns, now.st_size)


def restore(before: Before, root: Path, copies: Path) -> None:
    touched = [path for path, was in before.items() if not is_untouched(was, look_at(path))]
    for path in reversed(touched):
        if now := look_at(path):
            (path.rmdir if stat.S_ISDIR(now.st_mode) else path.unlink)()
    for path in touched:
        if (was := before[path]) and stat.S_ISDIR(was.st_mode):
            path.mkdir(stat.S_IMODE(was.st_mode))
        elif was:
            shutil.move(copies / path.relative_to(root), path)


def keep_permissions(before: Before) -> None:
    """git writes a file anew, so a private one would become readable by all."""
    for path, was in before.items():
        if was and (now := look_at(path)) and stat.S_ISREG(was.st_mode) and stat.S_ISREG(now.st_mode):
            mode = was.st_mode & 0o777
            if (mode ^ now.st_mode) & stat.S_IXUSR:
                mode = mode | (mode & 0o444) >> 2 if now.st_mode & stat.S_IXUSR else mode & 0o666
            with suppress(OSError):
                path.chmod(mode)
