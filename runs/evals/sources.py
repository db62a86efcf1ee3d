"""Where a task's repository comes from, and the store in which its hidden tests are kept."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from policy import Policy, UserError
from runs.forges import locate, open_forge
from runs.options import current_options
from runs.repos.models import Repository
from sandbox.workspace import GitStore, Remote, WorkspaceError, default_branch
from sandbox.workspace.history import set_branch

# What an evaluation takes over from a repository that the installation has connected.
INHERITED_SETTINGS = (
    "project",
    "sub_projects",
    "fixtures",
    "hidden_paths",
    "read_only_paths",
    "allowed_providers",
)


@dataclass(frozen=True)
class Source:
    """The pipeline fetches bases from `vault` into its own store. The trees judged here stay behind."""

    repository: Repository
    vault: GitStore

    @property
    def policy(self) -> Policy:
        return self.repository.policy

    def branch_at(self, commit: str) -> str:
        return f"base-{commit[:12]}"


class Sources:
    """For one thread."""

    def __init__(
        self,
        folders: Sequence[Path] = (),
        connected: Mapping[str, Mapping[str, Any]] | None = None,
        commands: Mapping[str, str] | None = None,
    ) -> None:
        self._folders = folders
        # By a repository's real path or web address.
        self._connected = connected or {}
        self._commands = commands or {}
        self._opened: dict[str, Source] = {}

    def open(self, name: str, origin: str = "") -> Source:
        if name not in self._opened:
            vault = GitStore(current_options().data_dir / "vaults" / f"{len(self._opened)}.git")
            settings = dict(self._connected.get(origin, {}))
            settings["project"] = {**settings.get("project", {}), **self._commands}
            repository = Repository.objects.create(
                kind=Repository.Kind.LOCAL, source=str(vault.path.resolve()), name=name, **settings
            )
            self._opened[name] = Source(repository, vault)
        return self._opened[name]

    def with_commit(self, name: str, commit: str) -> Source:
        source = self._opened.get(name)
        if source is None or not source.vault.has_commit(commit):
            source = self._fetch(name, commit)
        set_branch(source.vault, source.branch_at(commit), commit)
        return source

    def with_history(self, given: str) -> tuple[Source, str]:
        """The source for a folder, a web address or OWNER/NAME, and the head of its default branch."""
        if os.path.isdir(folder := os.path.expanduser(given)):  # noqa: PTH111, PTH112 (these never raise)
            path = Path(folder).resolve()
            path = path.parent if path.name == ".git" else path
            name, origin, remote = path.name.removesuffix(".git"), str(path), Remote(str(path))
        elif given.count("/") <= 1 and not given.startswith(("/", ".", "~")):
            name, (origin, remote) = given, self._find(given)
        elif given.startswith(("/", ".", "~")):
            raise UserError(f"There is no folder {given}. Name a clone, or a repository on a forge.")
        else:
            name, origin, remote = on_forge(given)
        source = self.open(name, origin)
        return source, source.vault.fetch(remote, default_branch(remote))

    def _fetch(self, name: str, commit: str) -> Source:
        origin, remote = self._find(name)
        source, branch = self.open(name, origin), default_branch(remote)
        try:
            source.vault.fetch_commit(remote, commit, branch)
        except WorkspaceError:
            raise
        except UserError:
            raise UserError(f"{origin} lacks the commit {commit[:12]}. Use a full, current clone.") from None
        return source

    def _find(self, name: str) -> tuple[str, Remote]:
        spellings = dict.fromkeys((name, name.replace("/", "__"), name.rpartition("/")[2]))
        for folder in self._folders:
            candidates = [folder / f"{each}{ending}" for each in spellings for ending in ("", ".git")]
            for path in (*candidates, *([folder] if folder.name in spellings else [])):
                if (path / ".git").exists() or (path / "HEAD").is_file():
                    return str(path.resolve()), Remote(str(path.resolve()))
        faults = []
        for account in current_options().forge_accounts if "/" in name else ():
            try:
                _, origin, remote = on_forge(f"{account.url}/{name}")
                default_branch(remote)
                return origin, remote
            except UserError as error:
                faults.append(f" {error}")
        raise UserError(
            f"Found no clone of {name}. Give `--repos FOLDER`, with the clone in it as "
            f"{' or '.join(spellings)}, or set up its forge.{''.join(faults)}"
        )


def on_forge(address: str) -> tuple[str, str, Remote]:
    accounts = current_options().forge_accounts
    location = locate(address, accounts, ())
    return location.name, location.source, open_forge(location, accounts, ()).remote()
