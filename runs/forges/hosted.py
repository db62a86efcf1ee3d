"""A repository on a forge, and the way to exactly one draft pull request for a branch."""

from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import quote

from policy.errors import OutageError, UserError
from runs.forges.api import Api, dig
from runs.forges.directory import Directory
from runs.forges.forge import PullRequest, RepositoryFacts
from runs.forges.issues import Issues
from runs.forges.pulls import Pulls
from sandbox.workspace.entries import Remote

# Marks a pull request that we closed ourselves, so that it is not taken for the branch's own.
WITHDRAWN_TITLE = "Withdrawn by ForgeAI: this was not opened as a draft"


class HostedForge(ABC):
    pull_page: str
    draft_remedy: str
    parts: tuple[type[Directory], type[Issues], type[Pulls]]

    def __init__(self, api: Api, name: str) -> None:
        self.api = api
        self.name = name
        self.path = f"/repos/{name}"
        self.url = f"{api.account.url}/{name}"

    @cached_property
    def directory(self) -> Directory:
        return self.parts[0](self.api, self.path)

    @cached_property
    def issues(self) -> Issues:
        return self.parts[1](self.directory)

    @cached_property
    def pulls(self) -> Pulls:
        return self.parts[2](self.api, self.path)

    @abstractmethod
    def is_protected(self, branch: str) -> bool: ...

    @abstractmethod
    def pulls_of(self, branch: str) -> Iterator[Any]:
        """Open and closed, newest first, and none from a fork."""

    @abstractmethod
    def draft_fields(self, title: str) -> dict[str, object]: ...

    def remote(self) -> Remote:
        credentials = b64encode(f"x-access-token:{self.api.git_token()}".encode()).decode()
        return Remote(f"{self.url}.git", f"Basic {credentials}")

    def describe(self) -> RepositoryFacts:
        data = self.api.call("GET", self.path).data
        # A renamed repository's API still answers, but git would not follow its redirect.
        current_name = self.api.field(data, "full_name", str)
        if current_name.lower() != self.name.lower():
            raise UserError(f"{self.name} has moved to {self.api.quote(current_name)}. Connect it there.")
        # GitHub does not report an app's rights here; the push will tell.
        may_write = dig(data, "permissions", "push") is True or self.api.account.is_app_installation
        read_only = bool(data.get("archived") or data.get("mirror"))
        return RepositoryFacts(self.api.field(data, "default_branch", str), may_write and not read_only)

    def ensure_draft(self, *, branch: str, base: str, title: str, body: str) -> PullRequest:
        pull = self._find(branch)
        if pull is None:
            pull = self._create(
                branch, {"head": branch, "base": base, "body": body, **self.draft_fields(title)}
            )
            if dig(pull, "draft") is False:
                raise self._withdraw(self.api.field(pull, "number", int))
        number = self.api.field(pull, "number", int)
        return PullRequest(number, f"{self.url}/{self.pull_page}/{number}")

    def branch_details(self, branch: str) -> Any:
        """None for a branch that does not exist."""
        answer = self.api.call("GET", f"{self.path}/branches/{quote(branch)}", allow={404})
        if answer.status == 404:
            # A repository that is hidden from the token answers alike, and must not pass as unprotected.
            self.api.call("GET", self.path)
            return None
        return answer.data

    def _find(self, branch: str) -> Any:
        pulls = self.pulls_of(branch)
        return next(
            (pull for pull in pulls if (pull.get("title"), pull.get("state")) != (WITHDRAWN_TITLE, "closed")),
            None,
        )

    def _create(self, branch: str, fields: dict[str, object]) -> Any:
        problem: UserError | OutageError
        try:
            answer = self.api.call("POST", f"{self.path}/pulls", body=fields, allow={409, 422})
        except OutageError as outage:
            problem = outage
        else:
            if answer.status < 300:
                return answer.data
            if "draft pull requests are not supported" in answer.message.lower():
                raise self._no_drafts()
            problem = self.api.explain(answer)
            if "already exists" in answer.message:
                problem = OutageError(f"{self.url} has a pull request for {branch} but does not list it yet.")
        # The request may have worked though its answer was lost, or another worker may have been faster.
        with suppress(OutageError):
            if pull := self._find(branch):
                return pull
        raise problem

    def _withdraw(self, number: int) -> UserError:
        try:
            self.api.call(
                "PATCH", f"{self.path}/pulls/{number}", body={"state": "closed", "title": WITHDRAWN_TITLE}
            )
        except (UserError, OutageError):
            return self._no_drafts(f" It opened number {number} as ready for review: close that one by hand.")
        return self._no_drafts(f" It opened number {number} as ready for review, so ForgeAI closed that one.")

    def _no_drafts(self, aftermath: str = "") -> UserError:
        return UserError(
            f"{self.url} does not take draft pull requests, and ForgeAI opens no other kind.{aftermath} "
            f"The branch is pushed. {self.draft_remedy}"
        )
