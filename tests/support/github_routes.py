"""The REST routes of the GitHub stand-in, with the habits of the real service that trip clients."""

import itertools
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlencode

from tests.support.forge_git import git, list_refs

OWNER = "acme"
LONGEST_BODY = 65_536
CLOSING = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)", re.IGNORECASE)


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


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
    tells_permissions: bool = True
    shows_check_runs: bool = True
    shows_statuses: bool = True
    # An issue's number to the API's address of what it has become.
    transferred: dict = field(default_factory=dict)
    courier: object = None

    def __post_init__(self):
        self.ids = itertools.count(1000)
        # Issues and pull requests, by their number.
        self.subjects = {}
        self.comments, self.events, self.reviews, self.line_comments = (defaultdict(list) for _ in range(4))
        self.statuses, self.check_runs, self.reactions = (
            defaultdict(dict),
            defaultdict(dict),
            defaultdict(set),
        )
        self.hooks, self.permissions, self.known_heads = {}, {}, {}

    def emit(self, event, sender, **facts):
        self.courier.emit(self, event, sender, **facts)

    def heads(self):
        refs = list_refs(self.folder).items()
        return {ref.removeprefix("refs/heads/"): id for ref, id in refs if ref.startswith("refs/heads/")}

    def notice_pushes(self, sender):
        before, self.known_heads = self.known_heads, self.heads()
        for branch, commit in self.known_heads.items():
            if before.get(branch) != commit:
                head = {"id": commit, "message": git("log", "-1", "--format=%B", commit, cwd=self.folder)}
                span = {"before": before.get(branch, "0" * 40), "after": commit, "deleted": False}
                self.emit(
                    "push", sender, ref=f"refs/heads/{branch}", commits=[head], head_commit=head, **span
                )
        for pull in self.pulls:
            commit = self.known_heads.get(pull["head"]["ref"], pull["head"]["sha"])
            if pull["state"] == "open" and commit != pull["head"]["sha"]:
                pull["head"]["sha"], pull["updated_at"] = commit, now()
                git("update-ref", f"refs/pull/{pull['number']}/head", commit, cwd=self.folder)
                self.emit(
                    "pull_request", sender, action="synchronize", pull_request=pull, number=pull["number"]
                )

    def closed_by(self, pull):
        named = (self.subjects.get(int(number)) for number in CLOSING.findall(pull["body"] or ""))
        return [issue for issue in named if issue and issue["state"] == "open"]

    def add_subject(self, page, author, **fields):
        number = len(self.subjects) + 1
        self.subjects[number] = {
            "id": next(self.ids),
            "number": number,
            "html_url": f"{self.url}/{page}/{number}",
            "state": "open",
            "user": {"login": author},
            "labels": [],
            "created_at": now(),
            "updated_at": now(),
            **fields,
        }
        return self.subjects[number]

    def commit_of(self, branch):
        return list_refs(self.folder).get(f"refs/heads/{branch}")

    def rules_of(self, branch):
        return [
            kind for pattern, kinds in self.rules.items() if fnmatchcase(branch, pattern) for kind in kinds
        ]

    def add_pull(
        self,
        head,
        base,
        *,
        title="A change",
        body="",
        draft=True,
        state="open",
        from_fork=False,
        author="ann",
    ):
        owner = "stranger" if from_fork else self.name.partition("/")[0]
        commit = self.commit_of(head)
        pull = self.add_subject("pull", author, state=state, draft=draft, title=title, body=body)
        pull |= {"node_id": f"PR_{self.id}_{pull['number']}", "merged": False, "merged_at": None}
        pull["base"] = {"ref": base, "repo": {"id": self.id}}
        pull["head"] = {
            "ref": head,
            "label": f"{owner}:{head}",
            "sha": commit or "0" * 40,
            "repo": {"id": self.id + 1000 * from_fork},
        }
        if commit:
            git("update-ref", f"refs/pull/{pull['number']}/head", commit, cwd=self.folder)
        self.pulls.append(pull)
        return pull


def error(status, message, **more):
    return status, {"message": message, "documentation_url": "https://unused.invalid/", **more}, {}


def invalid(**cause):
    return error(422, "Validation Failed", errors=[{"resource": "PullRequest", "code": "custom", **cause}])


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
    return paged(repository, request, pulls)


def paged(repository, request, items):
    size = min(int(request.query.get("per_page", 30)), repository.largest_page)
    page = int(request.query.get("page", 1))
    following = (
        f"http://{request.headers['host']}{request.path}?{urlencode({**request.query, 'page': page + 1})}"
    )
    headers = {"link": f'<{following}>; rel="next"'} if len(items) > page * size else {}
    return 200, items[(page - 1) * size : page * size], headers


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
        head, fields["base"], title=fields["title"], body=fields.get("body"), draft=draft, author=request.user
    )
    repository.emit("pull_request", request.user, action="opened", pull_request=pull, number=pull["number"])
    return 201, pull, {}


ROUTES = [
    ("GET", "", get_repository),
    ("GET", "/branches/(.+)", get_branch),
    ("GET", "/rules/branches/(.+)", get_rules),
    ("GET", "/pulls", list_pulls),
    ("POST", "/pulls", create_pull),
]
