"""The store's folder: making it, taking turns to fetch into it, and keeping it quick."""

import fcntl
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from policy import OutageError, UserError
from sandbox.workspace.remotes import TRANSFER_SECONDS
from sandbox.workspace.runner import Git

MAX_PACKS = 50


def ensure_store(path: Path) -> None:
    """Built aside and renamed into place, so that no worker ever sees half a store."""
    if (path / "HEAD").is_file():
        return
    draft = None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=".new-", dir=path.parent))
        # HEAD stays unborn: some versions of git read attributes from a bare repository's HEAD.
        Git(draft).run("init", "--quiet", "--bare", "--template=", "--initial-branch=unborn")
        draft.rename(path)
    except OSError as error:
        if not (path / "HEAD").is_file():
            raise UserError(
                f"The git store {path} cannot be made: {error.strerror}. "
                "Check that the data folder is writable and that nothing else has that name."
            ) from None
    finally:
        if draft:
            shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def fetch_turn(path: Path) -> Iterator[int]:
    """One fetch at a time. git inherits the descriptor, so the turn lasts as long as git does."""
    deadline = time.monotonic() + TRANSFER_SECONDS
    with (path / "fetch-turn").open("w") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise OutageError("Another fetch of this repository is still running.") from None
                time.sleep(0.02)
        # Only a fetch takes git's own locks, so any that are here now were left by a killed one.
        for stale in (*path.glob("*.lock"), *path.glob("refs/**/*.lock")):
            stale.unlink(missing_ok=True)
        drop_unfinished_packs(path)
        yield file.fileno()


def drop_unfinished_packs(path: Path) -> int:
    """Git leaves behind what a failed fetch had brought. Returns its size. Call it only in a fetch's turn."""
    size = 0
    for pack in path.glob("objects/pack/tmp_*"):
        size += pack.stat().st_size
        pack.unlink()
    return size


def merge_packs(git: Git, path: Path) -> None:
    """Each fetch adds a pack. This way of merging them drops no object, with a ref or without."""
    if len(list(path.glob("objects/pack/*.pack"))) > MAX_PACKS:
        options = ("-a", "-d", "--keep-unreachable", "--no-write-bitmap-index", "-n", "-q")
        git.run("repack", *options, timeout=TRANSFER_SECONDS)
