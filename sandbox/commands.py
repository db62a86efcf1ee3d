"""Runs a command and brings back what it changed. Those bytes stay in memory: nothing unpacks them."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field

from policy import InvalidPathError, normalize_path, printable_path
from sandbox.execution import REPORT_BYTES
from sandbox.ignoring import Litter
from sandbox.scripts import Plan, Step
from sandbox.session import ConfusedError, Session
from sandbox.surveys import Seen, Survey
from sandbox.turns import path_list
from sandbox.watch import Watch
from sandbox.workspace import EXECUTABLE_MODE, FILE_MODE, SYMLINK_MODE, FileEdit, Snapshot
from sandbox.workspace.objects import id_of

MOST_FILES = 100
MOST_BYTES = 4 * 1024 * 1024
NOT_READ = "The command's changes to files could not be read, so none of them was kept."
TOO_LARGE = (
    f"The command changed more than {MOST_FILES} files or 4 MB, so none of its changes was kept. "
    "Run it on fewer files, or name its output in .gitignore."
)
# More than can be kept, since a formatter writes files again that it leaves as they were.
_MOST_READ = REPORT_BYTES - 1024 * 1024
_SORTING_SECONDS = 20
_COLLECT = Step("collect", 'xargs -0 cat -- < "$FORGEAI_KIT/wanted" > "$FORGEAI_KIT/report"')


@dataclass
class Changes:
    edits: list[FileEdit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _NothingKeptError(Exception):
    """The message is the note."""


def changes_made(session: Session, snapshot: Snapshot, watch: Watch) -> Changes:
    """What the plan that has just run did to the tree."""
    try:
        if (surveys := session.settle(watch)) is None or not session.alive:
            raise _NothingKeptError(NOT_READ)
        return _collect(session, snapshot, watch, *surveys)
    except _NothingKeptError as error:
        session.alive = False
        return Changes(notes=[str(error)])


def _collect(session: Session, snapshot: Snapshot, watch: Watch, before: Survey, after: Survey) -> Changes:
    tracked = snapshot.files
    touched = {path: seen for path, seen in after.items() if not seen.is_folder and seen != before.get(path)}
    others = _not_litter(touched.keys() - tracked.keys(), snapshot, watch)
    earlier = {path for path in others if path in before and not before[path].is_folder}
    # Whether or not the policy accepts them, the next plan must see the tree's files and no others.
    session.mirror.disown(others - earlier)
    candidates = (others - earlier) | (touched.keys() & tracked.keys())
    wanted = {
        path: touched[path]
        for path in sorted(candidates)
        if touched[path].is_file
        and _is_plain(path)
        and (path not in tracked or tracked[path].mode != SYMLINK_MODE)
    }
    edits = [
        FileEdit(path, entry.mode, None)
        for path, entry in tracked.items()
        if path not in after or after[path].is_folder
    ]
    if len(edits) + len(wanted.keys() - tracked.keys()) > MOST_FILES:
        raise _NothingKeptError(TOO_LARGE)
    for path, content in _contents(session, wanted, watch).items():
        mode = EXECUTABLE_MODE if wanted[path].mode & 0o100 else FILE_MODE
        if not (old := tracked.get(path)) or (old.mode, old.blob) != (mode, id_of("blob", content)):
            edits.append(FileEdit(path, mode, content))
    if len(edits) > MOST_FILES or sum(len(edit.content or b"") for edit in edits) > MOST_BYTES:
        raise _NothingKeptError(TOO_LARGE)
    left_out = (
        ("Links, special files and unprintable names", candidates - wanted.keys()),
        ("Untracked files that were there before the command", earlier),
    )
    return Changes(edits, [f"{what} are not kept: {_some_of(paths)}." for what, paths in left_out if paths])


def _not_litter(paths: Collection[str], snapshot: Snapshot, watch: Watch) -> set[str]:
    litter, deadline, kept = Litter(snapshot), time.monotonic() + _SORTING_SECONDS, set()
    for path in paths:
        watch.raise_if_stopped()
        if time.monotonic() > deadline:
            raise _NothingKeptError(TOO_LARGE)
        if not litter.covers(path):
            kept.add(path)
    return kept


def _contents(session: Session, wanted: dict[str, Seen], watch: Watch) -> dict[str, bytes]:
    """The files come end to end, and are cut at the sizes that the survey gave."""
    if not wanted:
        return {}
    if (total := sum(seen.size for seen in wanted.values())) > _MOST_READ:
        raise _NothingKeptError(TOO_LARGE)
    try:
        done = session.run(Plan((_COLLECT,), {"wanted": path_list(wanted)}), None, Watch(watch.should_stop))
    except ConfusedError:
        raise _NothingKeptError(NOT_READ) from None
    if done.exit_code != 0 or done.report is None or len(done.report) != total:
        raise _NothingKeptError(NOT_READ)
    contents, start = {}, 0
    for path, seen in wanted.items():
        contents[path] = done.report[start : (start := start + seen.size)]
    return contents


def _is_plain(path: str) -> bool:
    try:
        return normalize_path(path) == path and ".git" not in path.lower().split("/")
    except InvalidPathError:
        return False


def _some_of(paths: Collection[str]) -> str:
    more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
    return ", ".join(printable_path(path[:150]) for path in sorted(paths)[:5]) + more
