"""Names a run's branch, and keeps ForgeAI off every branch that is not that run's own."""

import re

from policy import UserError
from runs.core.models import Revision, Run
from runs.pipeline.context import RunContext
from runs.pipeline.model_calls import NeedsAttentionError
from runs.pipeline.pull_request_text import BRANCH_PREFIX, branch_name
from runs.repos.automation.conventions import Conventions
from runs.repos.automation.name_patterns import filled
from runs.repos.models import Repository
from sandbox.workspace import check_branch_name, remote_head


def current_conventions(context: RunContext) -> Conventions:
    """Read anew, since an admin may have changed them while the worker held the run."""
    return Conventions.of(Repository.objects.get(pk=context.repository.pk))


def branch_for(context: RunContext, conventions: Conventions) -> tuple[str, str]:
    """The branch for a new revision, and the pattern that gave it."""
    run, pattern = context.run, conventions.branch_pattern
    branch = run.continued_branch or branch_name(run, pattern)
    if not run.continued_branch and "{key}" not in pattern and is_taken(context, branch):
        pattern += "-{key}"
        branch = branch_name(run, pattern)
    try:
        check_branch_name(branch)
        check_unprotected(context.repository, conventions, branch)
    except UserError as error:
        raise NeedsAttentionError(f"{error} Then resume the run.") from None
    return branch, pattern


def is_taken(context: RunContext, branch: str) -> bool:
    promised = Revision.objects.filter(run__repository=context.repository, branch=branch)
    return promised.exclude(run=context.run).exists() or bool(remote_head(context.forge.remote(), branch))


def check_own_branch(context: RunContext, revision: Revision) -> None:
    if revision.branch == revision.base or not is_own_branch(context.run, revision):
        raise RuntimeError(f"{revision.branch} is not a branch of our own.")
    check_unprotected(context.repository, current_conventions(context), revision.branch)


def is_own_branch(run: Run, revision: Revision) -> bool:
    """By the pattern that the revision was made with, which must give this very run's number."""
    if run.continued_branch:
        return run.thread is not None and revision.branch == run.continued_branch == run.thread.branch
    if not revision.branch_pattern:
        return revision.branch.startswith(BRANCH_PREFIX)
    parts = dict.fromkeys(("slug", "issue", "role"), "[a-z0-9-]+") | {"run": str(run.pk), "key": run.key[:4]}
    shape = filled(revision.branch_pattern.replace(".", r"\."), parts)
    return "{run}" in revision.branch_pattern and re.fullmatch(shape, revision.branch) is not None


def check_unprotected(repository: Repository, conventions: Conventions, branch: str) -> None:
    if conventions.protects(branch) or branch == repository.default_branch:
        raise UserError(
            f"{branch} is a protected branch of {repository.name}, and ForgeAI never pushes to one. "
            "An admin can change the list and the branch's name under Conventions."
        )
