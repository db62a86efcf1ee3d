"""Secrets that are given as the path of a file."""

from pathlib import Path

from forgeai.configuration.errors import ConfigError
from forgeai.configuration.texts import UnreadableError, read_text

SUFFIX = "_FILE"
MOST_KB = 64
# Without one of these ForgeAI would start on another database, queue or key.
NEVER_EMPTY = ("FORGEAI_DATABASE_URL", "FORGEAI_REDIS_URL", "FORGEAI_SECRET_KEY", "FORGEAI_AUDIT_KEY")


def read_secret(variable: str, path: Path, named_by: str) -> str:
    """An empty file counts as unset, so a deployment can mount one for each key that it may have."""
    try:
        secret = read_text(path, MOST_KB).strip()
    except UnreadableError as error:
        raise ConfigError(f"{named_by}: the file {error}.") from None
    if not secret and variable in NEVER_EMPTY:
        raise ConfigError(f"{named_by}: the file is empty; write the value into it, or do not name it.")
    return secret
