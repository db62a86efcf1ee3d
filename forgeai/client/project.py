"""Finds the server's repository for a folder."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from forgeai.client.addresses import is_same_folder, leads_to
from forgeai.client.checkout import Checkout
from forgeai.client.connection import Connection, Json
from forgeai.client.text import counted, one_line
from policy import UserError

MOST_NAMED = 10


@dataclass(frozen=True)
class Project:
    repository: Json
    # None if the folder is no checkout of this repository.
    checkout: Checkout | None = None
    # The remote that the server fetches from. None if it reads this very repository.
    remote: str | None = None

    @property
    def id(self) -> int:
        return int(self.repository["id"])

    @property
    def name(self) -> str:
        return one_line(self.repository["name"])

    def path_of(self, given: str) -> str:
        """A path from the current folder, as the repository names it. Failing that, one from its root."""
        if self.checkout is None or not os.path.lexists(given):
            return given
        if (path := self.checkout.path_of(Path(given))) is None:
            raise UserError(f"{one_line(given)} is outside the checkout {self.checkout.root}.")
        return path

    def unseen_work(self, base: str | None = None, *, can_choose_base: bool = True) -> str:
        """What the checkout has and the server will not see, in a sentence; or nothing."""
        if self.checkout is None:
            return ""
        base = base or self.repository["default_branch"]
        ref = f"refs/remotes/{self.remote}/{base}" if self.remote else f"refs/heads/{base}"
        commits, paths = self.checkout.commits_beyond(ref), self.checkout.changed_paths()
        unseen = [counted(commits, "commit")] if commits else []
        unseen += [f"uncommitted changes in {counted(paths, 'path')}"] if paths else []
        where = one_line(f"{self.remote}/{base}" if self.remote else base)
        if not unseen:
            is_unknown = commits is None and self.remote
            return f"Your checkout has no {where}, so the server may see other code." if is_unknown else ""
        branch = self.checkout.branch()
        steps = ["commit"] * bool(paths) + ["push"] * bool(self.remote)
        if branch != base:
            choice = f"pass --base {one_line(branch) or 'BRANCH'}"
            steps.append(choice if can_choose_base else f"merge it into {one_line(base)}")
        return (
            f"The server works on {where}, and will not see your {' or your '.join(unseen)}. "
            f"To include your work: {', then '.join(steps)}."
        )


def find_project(
    server: Connection, named: str | None = None, folder: Path = Path(), *, can_name: bool = True
) -> Project:
    """`named` is an id, a name, an address or a path. Without it, the folder decides."""
    repositories = list(server.items("/repos"))
    checkout = Checkout.around(folder)
    if named is not None:
        repository = repository_named(named, repositories, folder)
        return match(checkout, [repository]) or Project(repository)
    if project := match(checkout, repositories):
        return project
    cause = (
        "Neither this checkout nor any of its remotes is a repository that you can use on the server."
        if checkout
        else "This folder is not in a git checkout."
    )
    remedy = offer(repositories) if can_name else "Open a checkout of one that is connected in the console."
    raise UserError(f"{cause} {remedy}")


def match(checkout: Checkout | None, repositories: Sequence[Json]) -> Project | None:
    if checkout is None:
        return None
    for folder in checkout.folders():
        for repository in repositories:
            if is_same_folder(folder, repository["source"]):
                return Project(repository, checkout)
    for remote, address in checkout.remotes():
        found = [each for each in repositories if is_at(address, each, checkout.root)]
        if len(found) > 1:
            raise UserError(f"The remote {remote} fits several repositories. {offer(found)}")
        if found:
            return Project(found[0], checkout, remote)
    return None


def is_at(address: str, repository: Json, folder: Path) -> bool:
    return leads_to(address, repository["source"], repository["name"], seen_from=folder)


def repository_named(named: str, repositories: Sequence[Json], folder: Path) -> Json:
    found = (
        [each for each in repositories if str(each["id"]) == named]
        or [each for each in repositories if each["name"].lower() == named.lower()]
        or [each for each in repositories if named and is_at(named, each, folder)]
    )
    if len(found) == 1:
        return found[0]
    # The value is not repeated, since an address may hold a password.
    cause = "Several repositories fit --repo." if found else "No repository that you can use fits --repo."
    raise UserError(f"{cause} {offer(found or repositories)}")


def offer(repositories: Sequence[Json]) -> str:
    if not repositories:
        return "You have access to none: ask an admin to connect one in the console, and to grant it to you."
    listed = ", ".join(one_line(f"{each['id']} ({each['name']})") for each in repositories[:MOST_NAMED])
    more = f" and {len(repositories) - MOST_NAMED} more" if len(repositories) > MOST_NAMED else ""
    return f"Connect it in the console, or pass --repo with an id or a name: {listed}{more}."
