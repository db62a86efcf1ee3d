"""Forgejo and Gitea, which share an API."""

import os
import re
import ssl
from collections.abc import Iterator
from functools import cache
from typing import Any

import httpx2

from runs.forges.api import TIMEOUT_SECONDS, Answer, Api, Query, dig
from runs.forges.directory import ForgejoDirectory
from runs.forges.hosted import HostedForge
from runs.forges.issues import ForgejoIssues
from runs.forges.pulls import ForgejoPulls

# The API ignores a `draft` field: only the title makes one.
DRAFT_PREFIX = "WIP: "
GLOB_PARTS = {"**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")"}


@cache
def authorities(*named_by: str | None) -> ssl.SSLContext:
    """Reading the machine's certificates costs many times more than a request."""
    return httpx2.create_ssl_context()


class ForgejoApi(Api):
    page_size = {"limit": 50}
    needed_rights = (
        "write access to the repository, and the scopes write:repository, write:issue and read:user"
    )

    def send(self, method: str, path: str, query: Query, body: object) -> Answer:
        try:
            response = httpx2.request(
                method,
                f"{self.account.api_url}{path}",
                params=query,
                json=body,
                headers={"authorization": f"token {self.account.token}", "accept": "application/json"},
                timeout=TIMEOUT_SECONDS,
                follow_redirects=False,
                verify=authorities(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")),
            )
        except httpx2.HTTPError as error:
            raise self.unreachable(error) from None
        # A timeline's empty page comes as null.
        is_null = path.endswith("/timeline") and response.content.strip() == b"null"
        return Answer.parse(response.status_code, response.headers, b"[]" if is_null else response.content)

    def may_have_more(self, page: Answer) -> bool:
        # Reviews, labels, hooks and the timeline come in pages with no Link header.
        return "link" not in page.headers or super().may_have_more(page)


class ForgejoForge(HostedForge):
    pull_page = "pulls"
    parts = ForgejoDirectory, ForgejoIssues, ForgejoPulls
    draft_remedy = "Ask the server's admin to add WIP: to WORK_IN_PROGRESS_PREFIXES, and resume."

    def is_protected(self, branch: str) -> bool:
        if (details := self.branch_details(branch)) is not None:
            return self.api.field(details, "protected", bool)
        # Only a repository's admins may read its rules.
        rules = self.api.items(f"{self.path}/branch_protections", allow={403, 404})
        return any(rule_covers(self.api.field(rule, "rule_name", str), branch) for rule in rules)

    def pulls_of(self, branch: str) -> Iterator[Any]:
        for pull in self.api.items(f"{self.path}/pulls", {"state": "all"}):
            same_repository = dig(pull, "head", "repo_id") == dig(pull, "base", "repo_id")
            # Once the branch is deleted, only the label still has its name.
            if branch in (dig(pull, "head", "label"), dig(pull, "head", "ref")) and same_repository:
                yield pull

    def draft_fields(self, title: str) -> dict[str, object]:
        return {"title": DRAFT_PREFIX + title.removeprefix(DRAFT_PREFIX)}


def rule_covers(rule: str, branch: str) -> bool:
    """A rule is a name in any case, or a glob in which only `**` crosses a slash."""
    pattern, depth = "", 0
    for part in re.findall(r"\*\*|\[[^\]]+\]|\\.|.", rule):
        depth += (part == "{") - (part == "}")
        if part.startswith("[") and len(part) > 1:
            pattern += part.replace("[!", "[^", 1)
        else:
            pattern += "|" if part == "," and depth else GLOB_PARTS.get(part) or re.escape(part[-1])
    try:
        return rule.lower() == branch.lower() or re.fullmatch(pattern, branch) is not None
    except re.error:
        return False
