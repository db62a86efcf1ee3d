"""Makes a backup, on request or before the database changes."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

from django.conf import settings
from django.utils import timezone

from forgeai.backup.archive import Header, write_archive
from forgeai.backup.dumping import snapshot, table_records
from forgeai.backup.sample_files import file_records
from forgeai.backup.schema import applied_migrations
from policy import UserError
from runs.options import current_options

SUFFIX = ".forgeai"


def write_backup(output: IO[bytes], secret_key: str | None) -> None:
    with snapshot(), closing(table_records()) as tables:
        header = Header(
            made_at=timezone.now(), migrations=sorted(applied_migrations()), secret_key=secret_key
        )
        write_archive(output, header, chain(tables, file_records(current_options().data_dir)))


@contextmanager
def new_file(path: Path, *, overwrite: bool = False) -> Iterator[IO[bytes]]:
    """Only its owner can read it, and it is whole or absent."""
    try:
        check_free(path, overwrite=overwrite)
        descriptor, name = tempfile.mkstemp(prefix=".forgeai-", suffix=".part", dir=path.parent)
        draft = Path(name)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            check_free(path, overwrite=overwrite)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        sync_folder(path.parent)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Check its folder and free space.") from None


def check_free(path: Path, *, overwrite: bool) -> None:
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise UserError(f"{path} is not a plain file. Name a new file, or - for standard output.")
    if path.exists() and not overwrite:
        raise UserError(f"{path} exists. Name a new file, or pass --overwrite.")


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def back_up_before(occasion: str, secret_key: str | None) -> Path:
    folder: Path = settings.FORGEAI_BACKUP.backup_dir or current_options().data_dir / "backups"
    path = folder / f"before-{occasion}-{timezone.now():%Y%m%dT%H%M%S.%f}Z{SUFFIX}"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot make {folder}: {error.strerror}. Set FORGEAI_BACKUP_DIR.") from None
    with new_file(path) as file:
        write_backup(file, secret_key)
    return path


def remove_older_than(newest: Path) -> None:
    """Of those made before an upgrade."""
    others = sorted(set(newest.parent.glob(f"before-upgrade-*{SUFFIX}")) - {newest}, reverse=True)
    for path in others[settings.FORGEAI_BACKUP.keep_upgrade_backups - 1 :]:
        path.unlink(missing_ok=True)
