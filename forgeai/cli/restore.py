"""`forgeai restore`."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

from forgeai.backup import sample_files, schema
from forgeai.backup.archive import NEWER, Header, checked_header
from forgeai.backup.saving import back_up_before, new_file
from forgeai.cli.database import explained_faults
from forgeai.cli.startup import checked_config, start_django, warn
from forgeai.config import Config
from forgeai.data_dir import is_in_use, migration_lock, prepare_data_dir, stored_secret_key
from policy import UserError
from runs.audit.actors import COMMAND_LINE

if TYPE_CHECKING:
    from forgeai.backup.restoring import Restored


def restore(
    file: str, replace: bool, in_use: bool, unverified: bool, no_backup: bool, check: bool, print_key: bool
) -> None:
    config = checked_config()
    folder = config.variables.data_dir
    prepare_data_dir(folder)
    with opened(file, folder) as source:
        header = checked_header(source)
        if print_key:
            print(key_in(header))
            return
        stored_key = None if config.variables.secret_key else stored_secret_key(folder)
        new_key = key_to_adopt(header, config, stored_key)
        if new_key:
            os.environ["FORGEAI_SECRET_KEY"] = new_key
        start_django()
        if unknown := schema.unknown_among(header.migrations):
            raise UserError(NEWER.format(f"it has the migration {unknown[0]!r:.100}"))
        if check:
            print(f"The backup of {header.made_at:%F %T} UTC is whole, and this release reads it.")
            return

        with migration_lock(folder), explained_faults(), schema.schema_lock():
            check_target(folder, replace=replace, in_use=in_use)
            earlier = None if no_backup else save_earlier(stored_key)
            with ExitStack() as undo:
                with schema.all_or_nothing():
                    restored = bring_back(source, header, earlier, unverified=unverified)
                    if new_key and stored_key:
                        store_key(folder, new_key)
                        undo.callback(store_key, folder, stored_key)
                undo.pop_all()
    report(header, restored, key_folder=folder if new_key else None)
    try:
        sample_files.put_back(folder, restored.files)
    except OSError as error:
        warn(f"The sample repository's branches were not brought back: {error.strerror}.")


@contextmanager
def opened(file: str, folder: Path) -> Iterator[IO[bytes]]:
    """It is read twice: to check it, then to load it."""
    if file == "-" and sys.stdin.isatty():
        raise UserError("Redirect the backup to standard input; with `docker compose`, add -T.")
    with ExitStack() as stack:
        try:
            source: IO[bytes] = (
                sys.stdin.buffer if file == "-" else stack.enter_context(Path(file).open("rb"))
            )
            if not source.seekable():
                copy = stack.enter_context(tempfile.TemporaryFile(dir=folder))
                shutil.copyfileobj(source, copy)
                copy.flush()
                source = copy
        except OSError as error:
            raise UserError(f"Cannot read {file}: {error.strerror}. Check the path and free space.") from None
        yield source


def key_in(header: Header) -> str:
    if header.secret_key is None:
        raise UserError("This backup holds no secret key. Look where FORGEAI_SECRET_KEY was set.")
    return header.secret_key


def key_to_adopt(header: Header, config: Config, stored_key: str | None) -> str | None:
    """A configured key is not ours to replace, and a retired one must not come back into use."""
    if stored_key is None or header.secret_key in config.variables.audit_keys(stored_key):
        return None
    return header.secret_key


def store_key(folder: Path, key: str) -> None:
    with new_file(folder / "secret-key", overwrite=True) as file:
        file.write(key.encode())


def check_target(folder: Path, *, replace: bool, in_use: bool) -> None:
    from forgeai.backup.restoring import holds_data, is_another_programs, other_connections

    if is_another_programs():
        raise UserError("The database belongs to another Django program. Check FORGEAI_DATABASE_URL.")
    if not in_use and (is_in_use(folder) or other_connections()):
        raise UserError(
            "The database is in use. Stop the web server, the workers, the scheduler and any other client, "
            "or pass --in-use."
        )
    if not replace and holds_data():
        raise UserError("The database is not empty. Pass --replace to back it up and then replace it.")


def save_earlier(stored_key: str | None) -> Path | None:
    if not schema.applied_migrations():
        return None
    try:
        with explained_faults():
            path = back_up_before("restore", stored_key)
    except UserError as error:
        raise UserError(
            f"Nothing was restored, as the backup before it failed. {error} Or pass --no-backup."
        ) from None
    print(f"The database as it was is in {path}", flush=True)
    return path


def bring_back(source: IO[bytes], header: Header, earlier: Path | None, *, unverified: bool) -> "Restored":
    from forgeai.backup.restoring import replace_database
    from runs.audit import log as audit

    restored = replace_database(source, header)
    if restored.faults and not unverified:
        where = "--print-key prints it" if header.secret_key else "it is not in the file"
        remedy = (
            f"Nothing was changed. If the backup was made under another secret key ({where}), set that as "
            "FORGEAI_SECRET_KEY or list it in FORGEAI_OLD_SECRET_KEYS. --unverified restores it as it is."
        )
        raise UserError("\n".join([*restored.notes, *restored.faults, remedy]))
    audit.record(
        "backup.restored",
        actor=COMMAND_LINE,
        target=f"backup of {header.made_at:%F %T} UTC",
        earlier_database=str(earlier) if earlier else None,
        faults=restored.faults,
        notes=restored.notes,
    )
    return restored


def report(header: Header, restored: "Restored", key_folder: Path | None) -> None:
    for line in (*restored.notes, *restored.faults):
        warn(line)
    print(f"Restored the backup of {header.made_at:%F %T} UTC.")
    if not restored.faults:
        print(f"The audit log is intact: {restored.audit_rows:,} rows.")
    if key_folder:
        print(f"The backup's secret key is now in {key_folder / 'secret-key'}. Every process needs that key.")
    if restored.runs_in_flight:
        print(f"Runs that go on once a worker starts: {restored.runs_in_flight:,}.")
    print("Everyone has to log in again. Access that was taken away after the backup is back: check it.")
