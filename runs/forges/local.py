"""A repository in a folder on the worker's machine. It gets a branch and no pull request."""

import os
from dataclasses import dataclass
from pathlib import Path

from runs.forges.forge import RepositoryFacts
from sandbox.workspace import Remote, default_branch, local_repository_paths


@dataclass(frozen=True)
class LocalForge:
    path: Path

    def remote(self) -> Remote:
        return Remote(str(self.path))

    def describe(self) -> RepositoryFacts:
        # A linked work tree keeps its refs and objects in another repository's folder.
        stores = [path for path in local_repository_paths(self.path) if (path / "HEAD").is_file()]
        written = [store / name for store in stores for name in ("objects", "refs")]
        can_push = all(os.access(folder, os.W_OK) for folder in written if folder.exists())
        return RepositoryFacts(default_branch(self.remote()), can_push)

    def is_protected(self, branch: str) -> bool:
        return branch == default_branch(self.remote())

    def ensure_draft(self, *, branch: str, base: str, title: str, body: str) -> None:
        return None
