"""Tells a nearly empty repository, and opens its one scaffold issue."""

import re
from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.db import transaction

from policy import UserError
from runs.audit import log as audit
from runs.audit.actors import WORKER
from runs.automation.models import Hold, Scaffold
from runs.automation.triggers.owners import operator_for
from runs.automation.triggers.request import WorkRequest
from runs.automation.triggers.starting import start_work
from runs.automation.triggers.turns import note
from runs.automation.waits.dependencies import IssueGraph, Wait
from runs.core.models import Run, Thread
from runs.core.states import ENDED
from runs.pipeline import services
from runs.pipeline.inert import code_span
from runs.pipeline.shared_fetches import fetch_together
from runs.repos.models import Repository
from sandbox.workspace import default_branch

PAPERWORK = re.compile(
    r"(?:\.(?:github|gitea|forgejo)/|docs/)?"
    r"(?:(?:readme|(?:un)?licen[cs]e|copying)(?:[-_.][a-z]{2}(?:[-_][a-z]{2})?(?=\.)|-mit|-apache)?"
    r"|notice|authors|contributors|contributing|code[-_]of[-_]conduct|security|support|changelog|codeowners"
    r"|agents|claude|(?:pull_request|issue)_template)(?:\.(?:md|markdown|rst|txt|adoc))?"
    r"|\.(?:gitignore|gitattributes|editorconfig|mailmap)|(?:.*/)?\.(?:git)?keep|licenses/[^/]+\.txt"
    r"|\.(?:github|gitea|forgejo)/(?:(?:pull_request|issue)_template/[^/]+|(?:funding|dependabot)\.ya?ml)",
    re.IGNORECASE,
)
TITLE = "Set up the project"
BODY = (
    "This repository has no code yet. Give it the smallest skeleton that other work can build on: the "
    "layout, the package or build file, and one passing test. Take the language and tools from the README, "
    "or else from the issues that wait. Do not implement those issues.\n\n"
    "ForgeAI holds its runs on other issues until there is code on the default branch, or this issue is "
    "closed. These were the first to wait:"
)
MOST_NAMED, LONGEST_EXCERPT = 10, 2_000
# The forge's clock may differ from ours.
CLOCK_MARGIN = timedelta(hours=1)
NOT_OPEN_YET = "The repository has no code yet, so ForgeAI is opening an issue to set it up."
NOBODY_AT_WORK = (
    "No run is at work on it, and it has no open pull request. Start a run on it, push code, or close it."
)
OVERTAKEN = "Code has reached the default branch meanwhile. Cancel this run if the scaffold is not needed."


def is_next_to_nothing(paths: Iterable[str]) -> bool:
    return all(map(PAPERWORK.fullmatch, paths))


def is_bare(repository: Repository) -> bool:
    remote, store = services.forge_for(repository).remote(), services.store_for(repository)
    branch = default_branch(remote)
    commit = fetch_together((store.path, branch), lambda: store.fetch(remote, branch))
    return is_next_to_nothing(store.entries(store.tree_of(commit)))


def scaffold_number(repository: Repository) -> int | None:
    return Scaffold.objects.filter(repository=repository).values_list("number", flat=True).first()


def scaffold_waits(graph: IssueGraph) -> dict[int, Wait]:
    """What the other issues of a bare repository wait for."""
    number = scaffold_number(graph.repository)
    if number is None:
        return {Hold.NO_NUMBER: Wait(remark=NOT_OPEN_YET)}
    issue = graph.issue(number)
    if issue is None or not issue.is_open:
        return {}
    threads = graph.repository.threads.filter(issue_number=number)
    at_work = Run.objects.filter(thread__in=threads).exclude(state__in=ENDED).exists()
    on_its_way = at_work or threads.filter(pull_state=Thread.PullState.OPEN).exists()
    return {number: Wait(issue.title, "" if on_its_way else NOBODY_AT_WORK)}


def open_scaffold(graph: IssueGraph, waiting: Sequence[Run]) -> None:
    """The caller holds the repository's watch. The owner of the first waiting run owns this one too."""
    repository, first = graph.repository, waiting[:MOST_NAMED]
    scaffold, _ = Scaffold.objects.get_or_create(repository=repository)
    # As code, or a title's "Depends on" would make the scaffold wait for what waits for it.
    listed = [f"- #{run.thread.number} {code_span(run.thread.title, 100)}" for run in first if run.thread]
    body, since = "\n".join([BODY, "", *listed]), scaffold.created_at - CLOCK_MARGIN
    issue = graph.forge.issues.create(TITLE, body, key=f"scaffold/{scaffold.key}", first_tried=since)
    excerpts = (f"An issue that waits:\n{run.task[:LONGEST_EXCERPT]}" for run in first)
    request = WorkRequest(issue.number, TITLE, "\n\n".join([body, *excerpts]))
    with transaction.atomic():
        row = Scaffold.objects.filter(pk=scaffold.pk)
        if not row.filter(number=None).update(number=issue.number):
            return
        audit.record("scaffold.opened", actor=WORKER, target=repository.name, number=issue.number)
        try:
            actor = operator_for(repository, first[0].owner.username)
            row.update(run=start_work(repository, request, actor=actor))
        except UserError as refusal:
            note(first[0], f"No run was started on the scaffold issue #{issue.number}. {refusal}")


def tell_if_overtaken(repository: Repository) -> None:
    row = Scaffold.objects.filter(repository=repository).exclude(run=None)
    with transaction.atomic():
        scaffold = row.select_related("run").first()
        if scaffold and scaffold.run and row.update(run=None) and scaffold.run.state not in ENDED:
            note(scaffold.run, OVERTAKEN)
