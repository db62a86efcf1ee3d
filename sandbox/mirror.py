"""The worker's picture of a container's files, from which it works out what to send next."""

import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sandbox.ignoring import CACHE_FOLDERS, HARMLESS_CACHES
from sandbox.surveys import Survey
from sandbox.workspace.entries import SYMLINK_MODE

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot, TreeEntry


@dataclass(frozen=True)
class Delta:
    sent: Collection[str] = ()
    # Taken away first, with all that they hold.
    removed: Collection[str] = ()
    # Folders to take away if they are empty, deepest first.
    emptied: Collection[str] = ()
    mtime: int = 0
    # Of those sent, the files to date a second later.
    newer: Collection[str] = ()


class Mirror:
    def __init__(self, base: "Snapshot") -> None:
        self._base = base
        self.files: Mapping[str, TreeEntry] = {}
        self.folders: set[str] = set()
        # None until a plan is to run in a container that will be used again.
        self.survey: Survey | None = None
        # Paths that may differ from `files`, and others that the container's code has made.
        self.altered: set[str] = set()
        self._litter: set[str] = set()
        # Newer than all that an install kept, and not in the future for a daemon whose clock lags a little.
        self._mtime = int(time.time()) - 60
        self._last_write: int | None = None

    @property
    def skipped(self) -> frozenset[str]:
        """Caches are large and of no interest, unless the tree has something of that name."""
        return CACHE_FOLDERS - {path.rpartition("/")[2] for path in (*self.folders, *self.files)}

    def can_become(self, snapshot: "Snapshot") -> bool:
        """Whether changing some files gives what a fresh container would see, but for valid caches."""
        if not (gone := self.files.keys() - snapshot.files.keys()):
            return True
        if self._last_write is None:
            # An install keeps none of the base's files. Any other may have covered one that it kept.
            return gone <= self._base.files.keys()
        # `make` and its like go on using what they built from a file that is no longer there.
        return not self._litter

    def move_to(self, snapshot: "Snapshot") -> Delta:
        old, new = self.files, snapshot.files
        sent = {path for path, entry in new.items() if (was := old.get(path)) is not entry and was != entry}
        sent |= {path for path in self.altered if path in new}
        gone = {path for path in self.altered if path not in new} | (old.keys() - new.keys())
        folders = _folders_of(new) if gone else self.folders | _folders_of(sent)
        emptied = (self.folders | _folders_of(gone)) - folders
        caches = {f"{folder}/{name}" for folder in emptied for name in HARMLESS_CACHES}
        if self._last_write is not None and sent:
            # Python compares whole seconds, and `make` wants the source newer than what was built from it.
            self._mtime = max(self._mtime, self._last_write) + 1
        # tar replaces a file, but not a folder, and would write through a link above it.
        survey = self.survey or {}
        in_the_way = {
            path for path in folders - self.folders if path in survey and not survey[path].is_folder
        }
        removed = (
            gone
            | in_the_way
            | {path for path in sent if path in survey and not survey[path].is_file}
            | (caches & survey.keys())
        )
        if self.survey:
            self.survey = _without(self.survey, removed)
        self.files, self.folders, self.altered = new, folders, set()
        # `make` must build a tracked file again when the change edits its source, so that must be newer.
        base = self._base.files if self._last_write is None else new
        newer = [path for path in sent if base.get(path) != new[path] and new[path].mode != SYMLINK_MODE]
        return Delta(sent, removed, sorted(emptied, key=len, reverse=True), self._mtime, newer)

    def start(self, survey: Survey) -> Survey:
        """Takes a survey of what was just sent, and gives that of all files."""
        self.survey = (self.survey or {}) | survey
        return self.survey

    def finish(self, after: Survey, clock: int) -> bool:
        """Notes what a plan did to the files. False if sending files cannot put that right."""
        before = self.survey or {}
        self.survey, self._last_write = after, clock
        was_whole = all(path in before or path in self.altered for path in self.files)
        self.altered |= {path for path in self.files if after.get(path) != before.get(path)}
        self._litter = {path for path in self._litter if path in after} | {
            path
            for path in after.keys() - before.keys()
            if not after[path].is_folder or path.rpartition("/")[2] in CACHE_FOLDERS - HARMLESS_CACHES
        }
        self._litter -= self.files.keys()
        return was_whole and all(
            after[path].is_folder and after[path].mode == before.get(path, after[path]).mode
            for path in self.folders
            if path in after
        )

    def disown(self, paths: Collection[str]) -> None:
        """Has these removed before the next plan, unless they are in the tree by then."""
        self.altered.update(paths)
        self._litter.difference_update(paths)


def _without(survey: Survey, removed: set[str]) -> Survey:
    inside = tuple(f"{path}/" for path in removed if path in survey and survey[path].is_folder)
    return {
        path: seen for path, seen in survey.items() if path not in removed and not path.startswith(inside)
    }


def _folders_of(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders
