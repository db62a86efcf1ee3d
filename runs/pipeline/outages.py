"""A worker's own ground giving way: the database goes away, or the disk fills."""

import errno
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import structlog
from django.db import InterfaceError, OperationalError, connection

from policy import OutageError, StoppedError
from runs.core.models import Run
from runs.options import current_options
from runs.pipeline.leases import Lease
from sandbox.workspace.runner import GitError

DATABASE_FAULTS = (OperationalError, InterfaceError)
RETRY_SECONDS = 0.5
LEAST_FREE_BYTES = 1024 * 1024
# Not what a server says of its own disk.
GIT_HAS_NO_ROOM = re.compile(
    r"^(?!remote:).*(No space left on device|Disk quota exceeded|Out of diskspace)", re.MULTILINE
)

log = structlog.get_logger()


@contextmanager
def writing_once_possible(lease: Lease) -> Iterator[Run]:
    """As `Lease.writing`, but waits while the database is away, so that what was paid for is not lost."""
    with ExitStack() as stack:
        while True:
            try:
                run = stack.enter_context(lease.writing())
                break
            except DATABASE_FAULTS as fault:
                if connection.in_atomic_block:
                    raise
                wait_for_database(lease, fault)
        yield run


def wait_for_database(lease: Lease, fault: Exception) -> None:
    """One pause, before the caller tries again."""
    log.warning("waiting for the database", error=repr(fault))
    connection.close()
    if lease.stopped.wait(RETRY_SECONDS):
        raise StoppedError
    # Waiting is not work.
    lease.time_charged_until = time.monotonic()


def as_outage(fault: Exception) -> Exception:
    """An outage, if the database or the disk is behind the fault. Otherwise the fault itself."""
    if isinstance(fault, DATABASE_FAULTS):
        log.warning("the database failed", error=repr(fault))
        return OutageError("The database was away, or had no room to write.")
    if is_disk_full(fault):
        return OutageError("The worker's disk is full. Make room in its data folder.")
    return fault


def is_disk_full(fault: BaseException | None) -> bool:
    """Looks through the explanations that were put in its place on the way up."""
    match fault:
        case None:
            return False
        case OSError() if fault.errno in (errno.ENOSPC, errno.EDQUOT):
            return True
        case GitError() if GIT_HAS_NO_ROOM.search(fault.stderr) or stores_have_no_room():
            return True
    return is_disk_full(fault.__context__)


def stores_have_no_room() -> bool:
    """git does not always say why a write failed."""
    try:
        return shutil.disk_usage(current_options().data_dir / "git").free < LEAST_FREE_BYTES
    except OSError:
        return False
