"""What a run needs from the place where its repository lives."""

from dataclasses import dataclass
from typing import Protocol

from sandbox.workspace.entries import Remote


@dataclass(frozen=True)
class RepositoryFacts:
    default_branch: str
    can_push: bool


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str


class Forge(Protocol):
    """Each method raises UserError (token, access) or OutageError (network, 5xx, rate limit)."""

    def remote(self) -> Remote: ...

    def describe(self) -> RepositoryFacts: ...

    def is_protected(self, branch: str) -> bool:
        """As far as the token can tell. The branch need not exist."""
        ...

    def ensure_draft(self, *, branch: str, base: str, title: str, body: str) -> PullRequest | None:
        """The branch's pull request, made as a draft if it never had one. None where there are no such."""
        ...
