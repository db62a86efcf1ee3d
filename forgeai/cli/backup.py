"""`forgeai backup`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.db import DatabaseError

from forgeai.backup import schema
from forgeai.backup.saving import new_file, write_backup
from forgeai.cli.database import explained_faults, key_to_back_up
from forgeai.cli.startup import checked_config, start_django, warn
from policy import UserError
from runs.audit.actors import COMMAND_LINE
from runs.options import current_options


def backup(file: str, overwrite: bool, without_key: bool) -> None:
    checked_config()
    start_django()
    key = None if without_key else key_to_back_up()
    with explained_faults():
        if not schema.applied_migrations():
            raise UserError("The database is empty. Check FORGEAI_DATA_DIR and FORGEAI_DATABASE_URL.")
        with standard_output() if file == "-" else own_file(Path(file), overwrite=overwrite) as output:
            record_backup(file, holds_key=bool(key))
            write_backup(output, key)
    print(
        f"Backed up to {'standard output' if file == '-' else file}.",
        "The backup holds the secret key, so guard it as you guard the data folder."
        if key
        else "The secret key is not in the backup. A restore needs it, so keep a copy elsewhere.",
        file=sys.stderr if file == "-" else sys.stdout,
    )


@contextmanager
def own_file(path: Path, *, overwrite: bool) -> Iterator[IO[bytes]]:
    in_data_dir = path.parent.resolve() == current_options().data_dir
    if in_data_dir and path.name.startswith(("forgeai.sqlite3", "secret-key")):
        raise UserError(f"{path} is part of the installation. Name another file.")
    with new_file(path, overwrite=overwrite) as file:
        yield file


@contextmanager
def standard_output() -> Iterator[IO[bytes]]:
    if sys.stdout.isatty():
        raise UserError("A terminal would spoil the backup. Redirect it; with `docker compose exec`, add -T.")
    try:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except OSError as error:
        raise UserError(f"The backup is incomplete: {error.strerror}. Check what receives it.") from None


def record_backup(file: str, *, holds_key: bool) -> None:
    """A database that takes no writes, or has another release's tables, needs its backup all the more."""
    from runs.audit import log as audit

    if schema.pending() or schema.unknown_among(schema.applied_migrations()):
        warn("The tables are another release's, so this backup is not in the audit log.")
        return
    try:
        audit.record("backup.started", actor=COMMAND_LINE, target=file, holds_key=holds_key)
    except DatabaseError:
        warn("The database takes no writes, so this backup is not in the audit log.")
