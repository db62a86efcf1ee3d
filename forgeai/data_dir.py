"""The folder that holds an installation's database, git stores and secret key."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from forgeai.config import ConfigError


def prepare_data_dir(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigError(
            f"FORGEAI_DATA_DIR: cannot make {folder} ({error.strerror}). Name a folder that you can write to."
        ) from None
    if not os.access(folder, os.W_OK):
        raise ConfigError(f"FORGEAI_DATA_DIR: cannot write to {folder}. Name a folder that you can write to.")


def stored_secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            # A link is whole or absent, and the first of two starting processes wins.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
