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
        self._specs: dict[str, _Rules] = {}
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
        """The nearest file that has a say decides, as in git. A folder's path ends in a slash."""
        names = path.rstrip("/").split("/")
        for depth in reversed(range(len(names))):
            rules = self._rules("".join(f"{name}/" for name in names[:depth]))
            spec = rules.for_folders if path.endswith("/") else rules.for_files
            if (ignored := spec.check_file("/".join(names[depth:])).include) is not None:
                return ignored
        return False

    def _rules(self, folder: str) -> "_Rules":
        if folder not in self._specs:
            entry = self._snapshot.files.get(f"{folder}.gitignore")
            content = self._snapshot.read(entry.path) if entry and entry.size <= _LARGEST_FILE else None
            self._specs[folder] = _Rules((content or b"").decode("utf-8-sig", "replace"))
        return self._specs[folder]


class _Rules:
    def __init__(self, text: str) -> None:
        usable, budget = [], _BUDGET
        for line in map(str.rstrip, text.splitlines()):
            cost = _WILDCARD_COST ** min(max(len(re.findall(r"\*+", line.removeprefix("**/"))), 1), 10)
            if line and cost <= budget and not line.startswith("#"):
                # git passes over a line that it cannot read.
                with suppress(ValueError, re.error):
                    GitIgnoreSpec.from_lines([line, line.rstrip("/")])
                    usable.append(line)
                    budget -= cost
        self.for_files = GitIgnoreSpec.from_lines(line for line in usable if not line.endswith("/"))
        self.for_folders = GitIgnoreSpec.from_lines(line.rstrip("/") for line in usable)
