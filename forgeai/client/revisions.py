"""A run's current revision: its patch, its description, and which one this person last saw."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from forgeai.client.connection import Connection, Json
from forgeai.client.text import indented, one_line
from policy import OutageError


def run_with_patch(server: Connection, run_id: int) -> tuple[Json, bytes]:
    """The patch does not name its revision, so the run is read before and after it."""
    run = server.get(f"/runs/{run_id}")
    for _ in range(3):
        patch = server.get_bytes(f"/runs/{run_id}/diff")
        before, run = run, server.get(f"/runs/{run_id}")
        if identity_of(before) == identity_of(run):
            return run, patch
    raise OutageError(f"Run {run_id} keeps getting new revisions. Try again in a moment.")


def identity_of(run: Json) -> str:
    return one_line(f"revision {run['revision']}, commit {run['commit']}")


def describe(run: Json) -> str:
    facts = [
        f"Title    {run['title']}",
        f"Commit   {run['commit']} (revision {run['revision']})",
        f"Branch   {run['branch']}, onto {run['base']}",
        f"Verdict  {run['verdict']}",
        *(f"Flag     {flag['kind']}: {flag['detail']}" for flag in run["flags"]),
    ]
    return indented("\n".join(map(one_line, facts)))


def state_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "forgeai"


def seen_file(server: Connection, run: Json) -> Path:
    name = hashlib.sha256(f"{server.url} {run['id']}".encode()).hexdigest()[:32]
    return state_folder() / "seen" / name


def remember_seen(server: Connection, run: Json) -> None:
    # Without the note, `approve` asks for the commit.
    with suppress(OSError, RuntimeError):
        file = seen_file(server, run)
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.write_text(identity_of(run), encoding="utf-8")


def last_seen(server: Connection, run: Json) -> str | None:
    try:
        return seen_file(server, run).read_text(encoding="utf-8")
    except (OSError, RuntimeError, ValueError):
        return None
