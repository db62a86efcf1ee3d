"""Which new files are only litter: those that the tree's .gitignore files or the usual caches cover."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from pathspec import GitIgnoreSpec

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

# These hold nothing that could stand in for a deleted source file.
HARMLESS_CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"})
CACHE_FOLDERS = HARMLESS_CACHES | {
    *(".git", ".tox", ".nox", ".venv", ".eggs", ".cache", ".gradle"),
    *("node_modules", ".npm", ".pnpm-store", ".nyc_output", ".turbo", ".parcel-cache"),
}
_CACHE_FILE = re.compile(
    r"\.(py[co]|o|so|class|tsbuildinfo)$|\.egg-info/|(^|/)(\.coverage(\.[^/]*)?|\.eslintcache|\.DS_Store)$"
)
_LARGEST_FILE = 256 * 1024
# Matching takes exponentially longer with each wildcard, so a file's patterns share a budget.
_WILDCARD_COST = 32
_BUDGET = 500_000


class Litter:
    def __init__(self, snapshot: "Snapshot") -> None:
        self._snapshot = snapshot
        self._specs: dict[str, GitIgnoreSpec] = {}
        self._folders: dict[str, bool] = {"": False}

    def covers(self, path: str) -> bool:
        *folders, name = path.split("/")
        if name in CACHE_FOLDERS or _CACHE_FILE.search(path):
            return True
        folder = ""
        for part in folders:
            parent, folder = folder, f"{folder}{part}/"
            if folder not in self._folders:
                by_cargo = part == "target" and f"{parent}Cargo.toml" in self._snapshot.files
                self._folders[folder] = part in CACHE_FOLDERS or by_cargo or self._ignored(folder)
            if self._folders[folder]:
                return True
        return self._ignored(path)

    def _ignored(self, path: str) -> bool:
        """The nearest file that has a say decides, as in git."""
        names = path.rstrip("/").split("/")
        for depth in reversed(range(len(names))):
            folder = "".join(f"{name}/" for name in names[:depth])
            if (ignored := self._spec(folder).check_file(path[len(folder) :]).include) is not None:
                return ignored
        return False

    def _spec(self, folder: str) -> GitIgnoreSpec:
        if folder not in self._specs:
            entry = self._snapshot.files.get(f"{folder}.gitignore")
            content = self._snapshot.read(entry.path) if entry and entry.size <= _LARGEST_FILE else None
            self._specs[folder] = _read_patterns((content or b"").decode("utf-8-sig", "replace"))
        return self._specs[folder]


def _read_patterns(text: str) -> GitIgnoreSpec:
    usable, budget = [], _BUDGET
    for line in text.splitlines():
        cost = _WILDCARD_COST ** min(max(len(re.findall(r"\*+", line.removeprefix("**/"))), 1), 10)
        if cost <= budget and not line.startswith("#"):
            # git passes over a line that it cannot read.
            with suppress(ValueError, re.error):
                GitIgnoreSpec.from_lines([line])
                usable.append(line)
                budget -= cost
    return GitIgnoreSpec.from_lines(usable)
