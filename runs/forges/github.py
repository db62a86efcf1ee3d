"""GitHub and GitHub Enterprise Server, through PyGithub."""

import ssl
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode

import requests
from github import Auth, Github

from runs.forges.api import TIMEOUT_SECONDS, Answer, Api, Query, dig
from runs.forges.directory import GitHubDirectory
from runs.forges.etags import known_answers
from runs.forges.hosted import HostedForge
from runs.forges.issues import GitHubIssues
from runs.forges.pulls import GitHubPulls

# Rules that keep direct pushes off a branch. Others, such as a ban on force pushes, often cover all branches.
GUARDING_RULES = (
    "creation",
    "update",
    "pull_request",
    "merge_queue",
    "required_status_checks",
    "required_deployments",
)


class GitHubApi(Api):
    page_size = {"per_page": 100}
    needed_rights = "write access to the repository's contents, pull requests and issues"

    def send(self, method: str, path: str, query: Query, body: object) -> Answer:
        return self.send_as(Auth.Token(self.account.token), method, path, query, body)

    def send_as(self, auth: Auth.Auth, method: str, path: str, query: Query, body: object) -> Answer:
        # By default PyGithub repeats a POST after a 5xx, and sleeps until a rate limit is over.
        client = Github(
            auth=auth,
            base_url=self.account.api_url,
            timeout=TIMEOUT_SECONDS,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
            # The machine's authorities, which git trusts too, and not only those that requests ships.
            verify=ssl.get_default_verify_paths().cafile or True,
        )
        address = f"{self.account.api_url}{path}?{urlencode(query)}"
        known = known_answers.get(address) if method == "GET" else None
        condition = {"If-None-Match": known.etag} if known else {}
        try:
            # PyGithub's objects would call the URLs that an answer names.
            with client:
                status, headers, text = client.requester.requestJson(
                    method, path, dict(query), condition, body
                )
        except requests.RequestException as error:
            raise self.unreachable(error) from None
        except RuntimeError:
            # How PyGithub refuses a redirect to another host. It follows others on its own connection.
            raise self.redirected() from None
        if known and status == 304:
            return known.answer()
        answer = Answer.parse(status, headers, text)
        # A full page keeps its ETag when another page comes to follow it.
        is_full = isinstance(answer.data, list) and len(answer.data) == query.get("per_page")
        if (method, status) == ("GET", 200) and "etag" in headers and not is_full:
            known_answers.keep(address, answer, text)
        return answer


class GitHubForge(HostedForge):
    pull_page = "pull"
    parts = GitHubDirectory, GitHubIssues, GitHubPulls
    draft_remedy = "Move the repository to a plan with drafts and resume, or open the pull request yourself."

    def is_protected(self, branch: str) -> bool:
        details = self.branch_details(branch)
        marked = details is not None and self.api.field(details, "protected", bool)
        if marked and dig(details, "protection", "enabled") is not False:
            return True
        # Rulesets also cover branches that do not exist yet. Older servers and smaller plans have none.
        path = f"{self.path}/rules/branches/{quote(branch)}"
        rules = [dig(rule, "type") for rule in self.api.items(path, allow={403, 404})]
        return any(rule in GUARDING_RULES for rule in rules) if rules else marked

    def pulls_of(self, branch: str) -> Iterator[Any]:
        # Without the owner, GitHub ignores the filter.
        head = f"{self.name.partition('/')[0]}:{branch}"
        for pull in self.api.items(f"{self.path}/pulls", {"state": "all", "head": head}):
            same_repository = dig(pull, "head", "repo", "id") == dig(pull, "base", "repo", "id")
            if dig(pull, "head", "ref") == branch and same_repository:
                yield pull

    def draft_fields(self, title: str) -> dict[str, object]:
        return {"title": title, "draft": True}
