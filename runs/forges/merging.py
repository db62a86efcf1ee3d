"""Marks ready, merges, and deletes branches. Only a person's request leads here, never an agent's."""

import re
from abc import ABC, abstractmethod
from urllib.parse import quote

from policy.errors import OutageError, UserError
from runs.forges.api import Answer, dig
from runs.forges.hosted import HostedForge
from runs.forges.records import Pull, text_at

MARK_READY = (
    "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }"
)
DRAFT_PREFIXES = re.compile(r"^(?:\s*(?:WIP:|\[WIP\]))+\s*", re.IGNORECASE)
REFUSALS = (405, 409, 422)


class Merger(ABC):
    def __init__(self, forge: HostedForge) -> None:
        self.api = forge.api
        self.path = forge.path

    @abstractmethod
    def mark_ready(self, pull: Pull) -> None: ...

    @abstractmethod
    def merge(self, number: int, commit: str, method: str) -> None:
        """The forge itself refuses if `commit` is no longer the head."""

    @abstractmethod
    def delete_branch(self, branch: str) -> None: ...

    def refusal(self, number: int, answer: Answer) -> UserError:
        said = self.api.quote(answer.message) or answer.status
        return UserError(f'The forge refused to merge #{number}: "{said}". Put that right there first.')


class GitHubMerger(Merger):
    def mark_ready(self, pull: Pull) -> None:
        node = self.api.field(self.api.call("GET", f"{self.path}/pulls/{pull.number}").data, "node_id", str)
        # REST cannot do it. On an Enterprise Server, GraphQL lies beside /api/v3 and not under it.
        address = f"{self.api.account.api_url.removesuffix('/v3')}/graphql"
        answer = self.api.call("POST", address, body={"query": MARK_READY, "variables": {"id": node}})
        # GraphQL answers a refusal with 200 too.
        if dig(answer.data, "errors"):
            raise UserError(f'GitHub left #{pull.number} a draft: "{self.api.quote(answer.message)}"')

    def merge(self, number: int, commit: str, method: str) -> None:
        self.refuse_unseen_failures(number, commit)
        fields = {"sha": commit, "merge_method": method}
        answer = self.api.call("PUT", f"{self.path}/pulls/{number}/merge", body=fields, allow=REFUSALS)
        if answer.status in REFUSALS:
            raise self.refusal(number, answer)

    def refuse_unseen_failures(self, number: int, commit: str) -> None:
        """Only GitHub's own summing-up covers the checks that the token may not read."""
        unseen = [
            name
            for route, name in (("check-runs", "check runs"), ("status", "commit statuses"))
            if self.api.call("GET", f"{self.path}/commits/{commit}/{route}", allow={403}).status == 403
        ]
        if not unseen:
            return
        state = text_at(self.api.call("GET", f"{self.path}/pulls/{number}").data, "mergeable_state")
        if state not in ("clean", "has_hooks"):
            raise UserError(
                f"The token may not read {' or '.join(unseen)}, and GitHub does not call #{number} clean. "
                "Look at its checks on GitHub, then try again."
            )

    def delete_branch(self, branch: str) -> None:
        self.api.call("DELETE", f"{self.path}/git/refs/heads/{quote(branch)}")


class ForgejoMerger(Merger):
    def mark_ready(self, pull: Pull) -> None:
        title = DRAFT_PREFIXES.sub("", pull.title)
        answer = self.api.call("PATCH", f"{self.path}/pulls/{pull.number}", body={"title": title})
        if Pull.parse(answer.data).is_draft:
            raise UserError(f"#{pull.number} is still a draft. Take the prefix off its title on the forge.")

    def merge(self, number: int, commit: str, method: str) -> None:
        fields = {"Do": method, "head_commit_id": commit}
        answer = self.api.call("POST", f"{self.path}/pulls/{number}/merge", body=fields, allow=REFUSALS)
        if "try again later" in answer.message.lower():
            raise OutageError(f"The forge has found conflicts in #{number}, or still looks. Try again soon.")
        if answer.status in REFUSALS:
            raise self.refusal(number, answer)

    def delete_branch(self, branch: str) -> None:
        self.api.call("DELETE", f"{self.path}/branches/{quote(branch)}")


def merger_for(forge: HostedForge) -> Merger:
    return GitHubMerger(forge) if forge.api.account.kind == "github" else ForgejoMerger(forge)
