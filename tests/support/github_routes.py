"""The REST routes of the GitHub stand-in, with the habits of the real service that trip clients."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlencode

from tests.support.forge_git import list_refs

OWNER = "acme"
LONGEST_BODY = 65_536


@dataclass
class Repository:
    id: int
    name: str
    url: str
    folder: Path
    default_branch: str
    pulls: list = field(default_factory=list)
    protected_branches: set = field(default_factory=set)
    # A branch pattern to the types of its rules.
    rules: dict = field(default_factory=dict)
    can_push: bool = True
    archived: bool = False
    # "supported", "refused" or "ignored"
    drafts: str = "supported"
    filters_by_head: bool = True
    largest_page: int = 100

    def commit_of(self, branch):
        return list_refs(self.folder).get(f"refs/heads/{branch}")

    def rules_of(self, branch):
        return [
            kind for pattern, kinds in self.rules.items() if fnmatchcase(branch, pattern) for kind in kinds
        ]

    def add_pull(self, head, base, *, title="A change", body="", draft=True, state="open", from_fork=False):
        number = len(self.pulls) + 1
        owner = "stranger" if from_fork else self.name.partition("/")[0]
        self.pulls.append(
            {
                "number": number,
                "html_url": f"{self.url}/pull/{number}",
                "state": state,
                "draft": draft,
                "title": title,
                "body": body,
                "head": {
                    "ref": head,
                    "label": f"{owner}:{head}",
                    "sha": self.commit_of(head) or "0" * 40,
                    "repo": {"id": self.id + 1000 * from_fork},
                },
                "base": {"ref": base, "repo": {"id": self.id}},
            }
        )
        return self.pulls[-1]


def error(status, message, **more):
    return status, {"message": message, "documentation_url": "https://unused.invalid/", **more}, {}


def invalid(**cause):
    return error(422, "Validation Failed", errors=[{"resource": "PullRequest", "code": "custom", **cause}])


def route(server, request, path):
    if path == "/user":
        return 200, {"login": server.login}, {}
    if path == "/installation/repositories":
        return 200, {"total_count": 0, "repositories": []}, {}
    match = re.fullmatch(r"/repos/([^/]+/[^/]+)(.*)", path)
    repository = server.repositories.get(match[1].lower()) if match else None
    for method, pattern, handler in ROUTES if repository else ():
        if request.method == method and (rest := re.fullmatch(pattern, match[2])):
            return handler(repository, request, *rest.groups())
    return error(404, "Not Found")


def get_repository(repository, request):
    body = {
        "id": repository.id,
        "full_name": repository.name,
        "default_branch": repository.default_branch,
        "archived": repository.archived,
        "permissions": {"admin": False, "pull": True, "push": repository.can_push},
    }
    return 200, body, {}


def get_branch(repository, request, branch):
    if not (commit := repository.commit_of(branch)):
        return error(404, "Branch not found")
    classic = branch in repository.protected_branches
    protected = classic or bool(repository.rules_of(branch))
    return (
        200,
        {
            "name": branch,
            "commit": {"sha": commit},
            "protected": protected,
            "protection": {"enabled": classic},
        },
        {},
    )


def get_rules(repository, request, branch):
    return 200, [{"type": kind} for kind in repository.rules_of(branch)], {}


def list_pulls(repository, request):
    state, head = request.query.get("state", "open"), request.query.get("head", "")
    pulls = [pull for pull in reversed(repository.pulls) if state in ("all", pull["state"])]
    if ":" in head and repository.filters_by_head:
        pulls = [pull for pull in pulls if pull["head"]["label"] == head]
    size = min(int(request.query.get("per_page", 30)), repository.largest_page)
    page = int(request.query.get("page", 1))
    following = (
        f"http://{request.headers['host']}{request.path}?{urlencode({**request.query, 'page': page + 1})}"
    )
    headers = {"link": f'<{following}>; rel="next"'} if len(pulls) > page * size else {}
    return 200, pulls[(page - 1) * size : page * size], headers


def create_pull(repository, request):
    fields = request.body
    head, draft = fields["head"].rpartition(":")[2], fields.get("draft", False)
    label = f"{repository.name.partition('/')[0]}:{head}"
    if not repository.can_push:
        return error(403, "Resource not accessible by personal access token")
    for name, branch in (("head", head), ("base", fields["base"])):
        if not repository.commit_of(branch):
            return invalid(field=name, code="invalid")
    if draft and repository.drafts == "refused":
        return invalid(message="Draft pull requests are not supported in this repository.")
    if len(fields.get("body", "")) > LONGEST_BODY:
        return invalid(message=f"body is too long (maximum is {LONGEST_BODY} characters)")
    if any((pull["head"]["label"], pull["state"]) == (label, "open") for pull in repository.pulls):
        return invalid(message=f"A pull request already exists for {label}.")
    draft = draft and repository.drafts == "supported"
    pull = repository.add_pull(
        head, fields["base"], title=fields["title"], body=fields.get("body"), draft=draft
    )
    return 201, pull, {}


def update_pull(repository, request, number):
    pull = repository.pulls[int(number) - 1]
    pull.update(request.body)
    return 200, pull, {}


ROUTES = [
    ("GET", "", get_repository),
    ("GET", "/branches/(.+)", get_branch),
    ("GET", "/rules/branches/(.+)", get_rules),
    ("GET", "/pulls", list_pulls),
    ("POST", "/pulls", create_pull),
    ("PATCH", r"/pulls/(\d+)", update_pull),
]
