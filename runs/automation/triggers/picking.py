"""An operator picks an open issue or pull request in the console."""

import hashlib
from typing import Any

from runs.audit.actors import Actor
from runs.automation.triggers.hooks import require_forge
from runs.automation.triggers.request import WorkRequest
from runs.automation.triggers.starting import start_work
from runs.core.actions.starting import require_requester
from runs.core.errors import ConflictError
from runs.core.jobs import ask_worker
from runs.core.models import Run
from runs.core.selectors import get_repository
from runs.repos.models import Repository

LIST_ISSUES, READ_ISSUE = "list_issues", "read_issue"


def repository_to_pick_from(repository_id: int, actor: Actor) -> Repository:
    repository = get_repository(actor, repository_id)
    require_requester(actor)
    require_forge(repository)
    return repository


def version_of(title: str, body: str) -> str:
    return hashlib.sha256(f"{title}\0{body}".encode()).hexdigest()[:32]


def open_issues(repository_id: int, *, skip: int = 0, actor: Actor) -> dict[str, Any]:
    """A page of them, newest first. `next` is the `skip` of the next page."""
    repository = repository_to_pick_from(repository_id, actor)
    page = ask_worker(LIST_ISSUES, repository_id=repository_id, skip=skip)
    for issue in page["items"]:
        side = "thread__pull_number" if issue["is_pull"] else "thread__issue_number"
        runs = repository.runs.filter(**{side: issue["number"]}).order_by("-pk")
        issue["run_id"] = runs.values_list("pk", flat=True).first()
    return page


def start_on_issue(repository_id: int, number: int, *, version: str = "", actor: Actor) -> Run:
    """With the `version` that the list gave, a text that has changed since is refused."""
    repository = repository_to_pick_from(repository_id, actor)
    issue = ask_worker(READ_ISSUE, repository_id=repository_id, number=number)
    request = WorkRequest(number, issue["title"], issue["body"], tuple(issue["labels"]), issue["is_pull"])
    if version and version != issue["version"]:
        raise ConflictError(f"The {request.subject} has been edited since you read it. Read it again.")
    return start_work(repository, request, actor=actor)
