"""The worker's side of the console's questions about hooks and issues."""

from itertools import islice
from typing import Any

from policy import UserError
from runs.automation.forge import hosted_forge
from runs.automation.triggers.forge_text import as_seen
from runs.automation.triggers.hooks import SET_HOOK, secret_of
from runs.automation.triggers.picking import LIST_ISSUES, READ_ISSUE, version_of
from runs.forges.hooks import hooks_of
from runs.forges.records import Issue
from runs.repos.models import Repository

PAGE_SIZE = 30


def set_hook(repository_id: int, url: str, stale: list[str]) -> dict[str, Any]:
    hooks = hooks_of(hosted_forge(Repository.objects.get(pk=repository_id)))
    if url:
        hooks.install(url, secret_of(repository_id))
    for each in stale:
        hooks.remove(each)
    return {}


def list_issues(repository_id: int, skip: int) -> dict[str, Any]:
    repository = Repository.objects.get(pk=repository_id)
    ours = own_pulls(repository)
    listed = (each for each in hosted_forge(repository).issues.listed() if each.number not in ours)
    found = list(islice(listed, skip, skip + PAGE_SIZE + 1))
    following = str(skip + PAGE_SIZE) if len(found) > PAGE_SIZE else None
    return {"items": [shown(each) for each in found[:PAGE_SIZE]], "next": following}


def read_issue(repository_id: int, number: int) -> dict[str, Any]:
    repository = Repository.objects.get(pk=repository_id)
    issue = hosted_forge(repository).issues.find(number)
    if issue is None or not issue.is_open:
        raise UserError(f"{repository.name} has no open issue or pull request #{number}. Pick another.")
    if number in own_pulls(repository):
        raise UserError(f"Pull request #{number} is ForgeAI's own. Review it on the forge to ask for more.")
    return shown(issue)


def own_pulls(repository: Repository) -> set[int | None]:
    return set(repository.threads.exclude(branch="").values_list("pull_number", flat=True))


def shown(issue: Issue) -> dict[str, Any]:
    facts = {name: getattr(issue, name) for name in ("number", "title", "author", "is_pull")}
    texts = {"body": as_seen(issue.body), "version": version_of(issue.title, issue.body)}
    return facts | texts | {"labels": list(issue.labels)}


ANSWERS: dict[str, Any] = {SET_HOOK: set_hook, LIST_ISSUES: list_issues, READ_ISSUE: read_issue}
