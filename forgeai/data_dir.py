"""The folder that holds an installation's database, git stores and secret key."""

import fcntl
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from forgeai.config import MIN_SECRET_KEY_CHARS, ConfigError
from policy import UserError


def prepare_data_dir(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigError(
            f"FORGEAI_DATA_DIR: cannot make {folder} ({error.strerror}). Name a folder that you can write to."
        ) from None
    if not os.access(folder, os.W_OK):
        raise ConfigError(f"FORGEAI_DATA_DIR: cannot write to {folder}. Name a folder that you can write to.")
    # A folder made for us is ours to close. One that already holds something may serve others too.
    with suppress(OSError):
        if not any(folder.iterdir()):
            folder.chmod(0o700)


def stored_secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    try:
        if not path.exists():
            create_secret_key(path)
        key = path.read_text(errors="replace").strip()
    except OSError as error:
        raise unusable(path, error) from None
    if len(key) < MIN_SECRET_KEY_CHARS:
        raise ConfigError(
            f"{path} is damaged. Restore it, or delete it to get a new key and log everyone out."
        )
    return key


def create_secret_key(path: Path) -> None:
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secrets.token_urlsafe(50))
        draft.flush()
        os.fsync(draft.fileno())
        # A link is whole or absent, and the first of two starting processes wins.
        with suppress(FileExistsError):
            os.link(draft.name, path)


@contextmanager
def migration_lock(folder: Path) -> Iterator[None]:
    with open_lock(folder / "migrate.lock") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """The kernel frees the lock with its process, so a crash leaves nothing to clean up."""
    with open_lock(folder / "up.lock") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.seek(0)
            raise UserError(
                f"ForgeAI is already running on {folder}, as process {file.read(20)}. Use that one, stop it, "
                "or name another folder in FORGEAI_DATA_DIR."
            ) from None
        file.truncate(0)
        file.write(str(os.getpid()))
        file.flush()
        yield


@contextmanager
def shared_use(folder: Path) -> Iterator[None]:
    with open_lock(folder / "use.lock") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


def is_in_use(folder: Path) -> bool:
    for name in ("up.lock", "use.lock"):
        with open_lock(folder / name) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
    return False


def open_lock(path: Path) -> TextIO:
    try:
        return path.open("a+")
    except OSError as error:
        raise unusable(path, error) from None


def unusable(path: Path, error: OSError) -> ConfigError:
    return ConfigError(
        f"FORGEAI_DATA_DIR: cannot use {path} ({error.strerror}). Run ForgeAI as the folder's owner, or name "
        "another folder."
    )
