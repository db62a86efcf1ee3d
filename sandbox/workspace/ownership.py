"""Keeps a local repository usable for its owner after another user, root above all, has pushed to it."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from policy import UserError
from sandbox.workspace.local import LocalRepository


def umask_for(repository: LocalRepository) -> int:
    shared_with_group = (repository.common_dir / "objects").stat().st_mode & stat.S_IWGRP
    return 0o002 if shared_with_group else 0o022


@contextmanager
def writing_for_owner(repository: LocalRepository, branch: str) -> Iterator[None]:
    """Around a push: keep it inside the repository, and hand what root made to the owner."""
    common = repository.common_dir
    places = ("objects/pack", "reftable" if (common / "reftable").is_dir() else f"refs/heads/{branch}")
    for place in places:
        if Path(os.path.realpath(common / place)) != common / place:
            raise UserError(
                f"{common / place} is reached through a symlink, so a push could write elsewhere. "
                "Replace the link with a real folder."
            )
    try:
        yield
    finally:
        owner = common.stat()
        if os.geteuid() == 0 and owner.st_uid != 0:
            for place in places:
                _hand_over(common, place.split("/"), owner)


def _hand_over(common: Path, names: list[str], owner: os.stat_result) -> None:
    """The folders on the way, and the files at the end. Descriptors keep a swapped-in link from mattering."""
    with ExitStack() as stack, suppress(OSError):
        descriptor = os.open(common, os.O_RDONLY | os.O_DIRECTORY)
        stack.callback(os.close, descriptor)
        for name in names:
            descriptor = _claim(name, descriptor, owner)
            stack.callback(os.close, descriptor)
        for name in os.listdir(descriptor):  # noqa: PTH208 (a descriptor, not a path)
            with suppress(OSError):
                os.close(_claim(name, descriptor, owner))


def _claim(name: str, folder: int, owner: os.stat_result) -> int:
    descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    status = os.fstat(descriptor)
    # What a push makes has one name and is readable by all. Any other file of root's is not ours to give.
    made_by_push = stat.S_ISDIR(status.st_mode) or (stat.S_ISREG(status.st_mode) and status.st_nlink == 1)
    if status.st_uid == 0 and made_by_push and status.st_mode & stat.S_IROTH:
        with suppress(PermissionError):  # a mount that maps owners by itself
            os.fchown(descriptor, owner.st_uid, owner.st_gid)
    return descriptor
