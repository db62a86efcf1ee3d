"""A throwaway installation for an evaluation: its own database, queue, git stores and Docker label."""

import fcntl
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import dj_database_url
from django.conf import settings
from django.db import DatabaseError, connections
from django.db.utils import ConnectionHandler

from forgeai.cli.database import apply_migrations
from forgeai.cli.startup import start_django, warn
from forgeai.config import Config
from policy import OutageError, UserError
from sandbox.drivers.purging import purge

PREFIX = "forgeai-eval-"
# Holds the Docker label. It is written once the folder is locked.
LABEL_FILE = "installation"
REAL = "installation"


@dataclass
class Inherited:
    """What is read from the real installation, to which nothing is written."""

    prices: list[dict[str, Any]] = field(default_factory=list)
    repositories: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The Models page's default for all roles.
    model: str = ""


@contextmanager
def scratch_installation(config: Config) -> Iterator[Inherited]:
    """Starts Django on it. One process can do so once."""
    uses_docker = config.variables.sandbox_driver == "docker"
    remove_abandoned(uses_docker)
    folder, label = Path(tempfile.mkdtemp(prefix=PREFIX)).resolve(), secrets.token_hex(8)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        (folder / LABEL_FILE).write_text(label)
        start_django_in(folder, config)

        from runs.budgets.models import Price
        from runs.core.models import Installation
        from runs.pipeline import services

        Installation.objects.update_or_create(pk=1, defaults={"key": label})
        inherited = read_installation(config)
        Price.objects.bulk_create(Price(**price) for price in inherited.prices)
        try:
            yield inherited
        finally:
            with suppress(OutageError):
                services.shared_sandbox().close()
    finally:
        remove(folder, uses_docker)
        os.close(lock)


def start_django_in(folder: Path, config: Config) -> None:
    # Or the file would lead back to the real database.
    config.sources.freeze()
    for name in ("FORGEAI_DATABASE_URL", "FORGEAI_REDIS_URL"):
        os.environ.pop(name, None)
    os.environ["FORGEAI_DATA_DIR"] = os.environ["FORGEAI_LOCAL_REPO_ROOTS"] = str(folder)
    if config.variables.log_level == "info":
        os.environ["FORGEAI_LOG_LEVEL"] = "warning"
    start_django()
    settings.FORGEAI = replace(settings.FORGEAI, secrets=(*settings.FORGEAI.secrets, *config.secrets))
    apply_migrations()


def read_installation(config: Config) -> Inherited:
    from runs.budgets.models import Price
    from runs.core.model_defaults import ALL
    from runs.evals.sources import INHERITED_SETTINGS
    from runs.repos.models import ModelDefault, Repository

    file = config.variables.data_dir / "forgeai.sqlite3"
    database: Any
    if url := config.variables.database_url.get_secret_value():
        database = dj_database_url.parse(url)
    elif os.path.exists(file):  # noqa: PTH110 (Path.exists raises where it may not look)
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{file.as_uri()}?mode=ro"}
    else:
        return Inherited()
    connections[REAL] = ConnectionHandler({"default": {}, REAL: database})[REAL]
    try:
        rows = Repository.objects.using(REAL).values("source", *INHERITED_SETTINGS)
        repositories = {row["source"]: {k: v for k, v in row.items() if k != "source"} for row in rows}
        prices = [dict(price) for price in Price.objects.using(REAL).values()]
        default = ModelDefault.objects.using(REAL).filter(repository=None, role=ALL).first()
        return Inherited(prices, repositories, default.model if default else "")
    except DatabaseError as error:
        cause = settings.FORGEAI.redactor.redact(str(error)).strip().partition("\n")[0]
        raise UserError(
            f"Cannot read the installation's prices and repository settings: {cause}. Check its database "
            "and run `forgeai migrate`. To do without, unset FORGEAI_DATABASE_URL and name an empty folder "
            "in FORGEAI_DATA_DIR."
        ) from None
    finally:
        connections[REAL].close()
        del connections[REAL]


def remove_abandoned(uses_docker: bool) -> None:
    """What an evaluation left when it was killed. The kernel has freed its lock."""
    for label_file in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{LABEL_FILE}"):
        with suppress(OSError):
            lock = os.open(label_file.parent, os.O_RDONLY | os.O_NOFOLLOW)
            try:
                if os.fstat(lock).st_uid == os.getuid():
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    remove(label_file.parent, uses_docker)
            finally:
                os.close(lock)


def remove(folder: Path, uses_docker: bool) -> None:
    label_file = folder / LABEL_FILE
    label = label_file.read_text() if label_file.exists() else ""
    purged = False
    with suppress(OutageError):
        purged = not (uses_docker and label) or purge(label)
    shutil.rmtree(folder, ignore_errors=True)
    if not purged:
        warn("Docker could not be cleared of this evaluation. The next `forgeai eval` tries again.")
        folder.mkdir(mode=0o700, exist_ok=True)
        label_file.write_text(label)
