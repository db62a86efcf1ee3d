"""A repository's webhooks. Only its admins may see or change them."""

from abc import ABC, abstractmethod
from collections.abc import Container
from typing import Any

from policy.errors import UserError
from runs.forges.api import Api
from runs.forges.hosted import HostedForge
from runs.forges.records import number_at, text_at

COMMON_EVENTS = ("issues", "issue_comment", "pull_request", "pull_request_review", "push", "status")


class Hooks(ABC):
    """Both changes are safe to repeat, and touch only hooks with the addresses given."""

    def __init__(self, api: Api, repository_path: str) -> None:
        self.api = api
        self.repository_path = repository_path
        self.path = f"{repository_path}/hooks"

    @abstractmethod
    def install(self, url: str, secret: str) -> None: ...

    def remove(self, url: str) -> None:
        self._delete(self._ids(url))

    def _ids(self, url: str) -> list[int]:
        self._call("GET", self.path)
        ours = (hook for hook in self.api.items(self.path) if text_at(hook, "config", "url") == url)
        return sorted(number_at(hook, "id") for hook in ours)

    def _delete(self, ids: list[int]) -> None:
        for each in ids:
            self._call("DELETE", f"{self.path}/{each}", allow={404})

    def _call(self, method: str, path: str, body: Any = None, allow: Container[int] = ()) -> None:
        status = self.api.call(method, path, body=body, allow={403, 404}).status
        if status >= 400 and status not in allow:
            # A repository that is hidden from the token answers alike.
            self.api.call("GET", self.repository_path)
            if self.api.account.app_id:
                raise UserError(
                    "The GitHub App may not manage this repository's webhooks. Give it read and write on "
                    "Webhooks, add the webhook by hand, or switch polling on."
                )
            raise UserError(
                f"The token in {self.api.account.token_variable} may not manage this repository's webhooks. "
                "Make its user an admin of the repository and give it the right to webhooks, add the webhook "
                "by hand, or switch polling on."
            )


class GitHubHooks(Hooks):
    def install(self, url: str, secret: str) -> None:
        config = {"url": url, "content_type": "json", "secret": secret, "insecure_ssl": "0"}
        events = [*COMMON_EVENTS, "pull_request_review_comment", "check_suite"]
        fields = {"active": True, "events": events, "config": config}
        if ids := self._ids(url):
            self._call("PATCH", f"{self.path}/{ids[0]}", fields)
        else:
            self._call("POST", self.path, {"name": "web", **fields})


class ForgejoHooks(Hooks):
    def install(self, url: str, secret: str) -> None:
        config = {"url": url, "content_type": "json", "secret": secret}
        parts = ("issue_label", "pull_request_label", "pull_request_comment", "pull_request_sync")
        fields = {"type": "gitea", "active": True, "events": [*COMMON_EVENTS, *parts], "config": config}
        # An edit would keep the old secret. The new hook comes first, so that no event is missed.
        self._call("POST", self.path, fields)
        self._delete(self._ids(url)[:-1])


def hooks_of(forge: HostedForge) -> Hooks:
    return (GitHubHooks if forge.api.account.kind == "github" else ForgejoHooks)(forge.api, forge.path)
