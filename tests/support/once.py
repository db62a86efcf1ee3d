"""What is slow to make and the same for every test, such as a migrated database, is made once in a run."""

import atexit
import fcntl
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

# The first process to import this names the folder, and those that it starts inherit the name.
if "FORGEAI_TEST_ONCE" not in os.environ:
    os.environ["FORGEAI_TEST_ONCE"] = tempfile.mkdtemp(prefix="forgeai-once-")
    atexit.register(shutil.rmtree, os.environ["FORGEAI_TEST_ONCE"], ignore_errors=True)
FOLDER = Path(os.environ["FORGEAI_TEST_ONCE"])


def made_once(name, make):
    """A folder that `make(folder)` has filled. Copy from it, and change nothing in it."""
    with (FOLDER / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (FOLDER / name).exists():
            draft = Path(tempfile.mkdtemp(dir=FOLDER))
            make(draft)
            draft.rename(FOLDER / name)
    return FOLDER / name


def migrate(data_dir, **variables):
    done = subprocess.run(
        [sys.executable, "-P", "-m", "forgeai", "migrate"],
        env={"PATH": os.environ["PATH"], "FORGEAI_DATA_DIR": str(data_dir), **variables},
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith("Applied"), done.stdout + done.stderr


def copy_migrated_sqlite(target):
    """It holds no user, key or installation label."""
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.copy(made_once("sqlite", _make_sqlite) / "whole.sqlite3", target)


def _make_sqlite(folder):
    migrate(folder)
    # The tables are still in the write-ahead log, which a copy of the file would lack.
    with closing(sqlite3.connect(folder / "forgeai.sqlite3")) as database:
        assert database.execute("SELECT count(*) FROM django_migrations").fetchone()[0]
        database.execute("VACUUM INTO ?", [str(folder / "whole.sqlite3")])
