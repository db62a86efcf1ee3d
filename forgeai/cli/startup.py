"""What every command does before it touches Django."""

import atexit
import gc
import os
import re
import subprocess
import sys

import django
from django.db import connections

from forgeai.config import Config, load_config
from forgeai.logs import log_uncaught_errors
from policy import UserError

# An older git silently ignores the variables that carry our safe settings.
OLDEST_GIT = (2, 32)
PROCESS_DRIVER_WARNING = (
    "FORGEAI_SANDBOX_DRIVER=process: THERE IS NO SANDBOX. Code from repositories and agents runs on this "
    "machine as you, with your files and your network. Unset it unless you are developing ForgeAI."
)


def warn(message: str) -> None:
    print(f"Warning: {message}", file=sys.stderr, flush=True)


def checked_config() -> Config:
    config = load_config()
    for warning in config.warnings:
        warn(warning)
    return config


def warn_of_process_driver(config: Config) -> None:
    if config.variables.sandbox_driver == "process":
        print("!" * 80, PROCESS_DRIVER_WARNING, "!" * 80, sep="\n", file=sys.stderr, flush=True)


def installed_git() -> str:
    """git's own words for its version, unless it is missing or too old."""
    remedy = "Install git {}.{} or newer, on the PATH.".format(*OLDEST_GIT)
    try:
        answer = subprocess.check_output(["git", "--version"], text=True, timeout=30).strip()
    except (OSError, subprocess.SubprocessError):
        raise UserError(f"git does not run here. {remedy}") from None
    if tuple(map(int, re.findall(r"\d+", answer)[:2])) < OLDEST_GIT:
        raise UserError(f"{answer} is too old. {remedy}")
    return answer


def start_django() -> None:
    # A developer's shell may hold these for another project, and they would overrule ours.
    os.environ["DJANGO_SETTINGS_MODULE"] = "forgeai.settings"
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    os.environ.setdefault("PGCONNECT_TIMEOUT", "10")
    # Without this, a missing git is an ImportError before anyone can give the remedy.
    os.environ["GIT_PYTHON_REFRESH"] = "quiet"
    django.setup()
    # Closing moves SQLite's log into the database's own file, which is the one that people copy.
    atexit.register(connections.close_all)
    # All that is loaded by now lives to the end, so the collector need not walk it again, nor at exit.
    gc.freeze()
    log_uncaught_errors()


def forgeai_command(*arguments: str) -> list[str]:
    """-P keeps the current folder, which may be anybody's project, off sys.path."""
    return [sys.executable, "-P", "-m", "forgeai", *arguments]
