"""A person at work on one repository, by the same words on Gitea and on the GitHub stand-in."""

import itertools
from base64 import b64encode

import httpx2

from tests.support.forge_git import push_commit
from tests.support.waiting import wait_until


class Person:
    """Made by a server's `person(repository, login, access)`."""

    def __init__(self, server, repository, login, token):
        self.server, self.repository, self.login, self.token = server, repository, login, token
        self.on_github = server.kind == "github"

    def request(self, method, path, /, **fields):
        url = f"{self.server.api_url}/repos/{self.repository}{path}"
        headers = {"authorization": f"token {self.token}"}
        return httpx2.request(
            method, url, json=fields or None, headers=headers, timeout=60, trust_env=False, verify=False
        )

    def api(self, method, path, /, **fields):
        response = self.request(method, path, **fields)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def every(self, path):
        found, pages = {}, itertools.count(1)
        while True:
            items = self.api("GET", f"{path}{'&' if '?' in path else '?'}page={next(pages)}") or []
            if all(item["id"] in found for item in items):
                return sorted(found.values(), key=lambda item: item["id"])
            found |= {item["id"]: item for item in items}

    def open_issue(self, title, body=""):
        return self.api("POST", "/issues", title=title, body=body)["number"]

    def edit_issue(self, number, **fields):
        """`title`, `body`, or `state` as "open" or "closed". Closes a pull request too."""
        self.api("PATCH", f"/issues/{number}", **fields)

    def issue(self, number):
        return self.api("GET", f"/issues/{number}")

    def issues(self):
        """Oldest first, without pull requests."""
        return [each for each in self.every("/issues?state=all") if not each.get("pull_request")]

    def comment(self, number, text):
        return self.api("POST", f"/issues/{number}/comments", body=text)["id"]

    def comments(self, number):
        return self.every(f"/issues/{number}/comments")

    def label(self, number, name):
        if not self.on_github and name not in [label["name"] for label in self.every("/labels")]:
            self.api("POST", "/labels", name=name, color="#336699")
        self.api("POST", f"/issues/{number}/labels", labels=[name])

    def labels(self, number):
        return sorted(label["name"] for label in self.issue(number)["labels"])

    def reactions(self, number, comment_id=None):
        subject = f"issues/comments/{comment_id}" if comment_id else f"issues/{number}"
        if self.on_github:
            return sorted(
                content for _, content in self.server.repository(self.repository).reactions[subject]
            )
        return sorted(each["content"] for each in self.api("GET", f"/{subject}/reactions?limit=50") or [])

    def push(self, branch, files, parent="main"):
        user = "x-access-token" if self.on_github else self.login
        header = "Basic " + b64encode(f"{user}:{self.token}".encode()).decode()
        push_commit(
            f"{self.server.url}/{self.repository}.git", branch, files, parent=parent, authorization=header
        )

    def open_pull(self, branch, files, *, title="A change", body="", base="main"):
        self.push(branch, files, parent=base)
        wait_until(lambda: self.request("GET", f"/branches/{branch}").is_success, "the forge to see the push")
        return self.api("POST", "/pulls", head=branch, base=base, title=title, body=body)["number"]

    def pull(self, number):
        return self.api("GET", f"/pulls/{number}")

    def review(self, number, body="", *, event="COMMENT", lines=()):
        """`event` is COMMENT, REQUEST_CHANGES or APPROVE. Each of `lines` is (path, line, text)."""
        place = "line" if self.on_github else "new_position"
        comments = [{"path": path, place: line, "body": text} for path, line, text in lines]
        event = "APPROVED" if event == "APPROVE" and not self.on_github else event
        return self.api("POST", f"/pulls/{number}/reviews", body=body, event=event, comments=comments)["id"]

    def report_check(self, commit, name, state, summary=""):
        """`state` is pending, success, failure or error."""
        self.api("POST", f"/statuses/{commit}", context=name, state=state, description=summary)

    def merge(self, number):
        """Marks it ready first."""
        if self.on_github:
            self.server.repository(self.repository).subjects[number]["draft"] = False
            self.api("PUT", f"/pulls/{number}/merge", merge_method="merge")
            return
        self.api("PATCH", f"/pulls/{number}", title=self.pull(number)["title"].removeprefix("WIP: "))
        # Gitea refuses while it still checks for conflicts.
        wait_until(lambda: self.request("POST", f"/pulls/{number}/merge", Do="merge").is_success, "the merge")
