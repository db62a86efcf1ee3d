"""An admin's settings for a repository."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from django.db import transaction
from pydantic import BaseModel, ValidationError

from policy import Access, CommandMode, Policy, UserError, normalize_path
from policy.commands import plain_words
from runs.audit import log as audit
from runs.audit.actors import Actor, Role
from runs.core.actions.inputs import is_encodable
from runs.core.jobs import ask_worker
from runs.core.models import Job
from runs.core.permissions import require_role
from runs.core.selectors import get_repository
from runs.core.typed_text import without_workers_secrets
from runs.options import current_options
from runs.repos.models import Repository
from runs.repos.projects import MAX_SUB_PROJECTS, SubProject, covered
from sandbox import ProjectSettings

MAX_PREFIXES = 100
MAX_FIXTURES = 500
MAX_DOCS_PATHS = 50
AUDITED = (
    "project",
    "sub_projects",
    "plan_approval",
    "command_mode",
    "command_prefixes",
    "docs_paths",
    "no_tests",
)

Settings = TypeVar("Settings", bound=BaseModel)


@transaction.atomic
def update_repository(
    repository_id: int,
    *,
    plan_approval: bool | None = None,
    sub_projects: Sequence[Mapping[str, Any]] | None = None,
    command_mode: str | None = None,
    command_prefixes: Sequence[str] | None = None,
    docs_paths: Sequence[str] | None = None,
    no_tests: bool | None = None,
    actor: Actor,
    **project: Any,
) -> Repository:
    """`project` takes the fields of sandbox.ProjectSettings, and None leaves any setting alone.

    Runs under way keep their projects' settings.
    """
    repository = lock_as_admin(repository_id, actor)
    before = {name: getattr(repository, name) for name in AUDITED}
    repository.project = merged_project(repository.project, project)
    if sub_projects is not None:
        repository.sub_projects = checked_sub_projects(sub_projects)
    if command_mode is not None:
        if command_mode not in set(CommandMode):
            raise UserError(f"command_mode must be one of: {', '.join(CommandMode)}.")
        repository.command_mode = command_mode
    if command_prefixes is not None:
        repository.command_prefixes = checked_prefixes(command_prefixes)
    if plan_approval is not None:
        repository.plan_approval = plan_approval
    if docs_paths is not None:
        repository.docs_paths = checked_docs_paths(docs_paths)
    if no_tests is not None:
        repository.no_tests = no_tests
    repository.save()

    if changed := [name for name in AUDITED if getattr(repository, name) != before[name]]:
        audit.record(
            "repository.changed",
            actor=actor,
            target=repository.name,
            repository_id=repository.pk,
            before={name: before[name] for name in changed},
            after={name: getattr(repository, name) for name in changed},
        )
    return repository


def lock_as_admin(repository_id: int, actor: Actor) -> Repository:
    require_admin(repository_id, actor)
    # A full lock would stop a new run at its commit, while it holds the audit log's lock that we need next.
    return Repository.objects.select_for_update(no_key=True).get(pk=repository_id)


def require_admin(repository_id: int, actor: Actor) -> None:
    get_repository(actor, repository_id)
    require_role(actor, Role.ADMIN, "change a repository's settings")


def merged_project(stored: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in changes.items() if value is not None}
    if isinstance(limits := given.get("limits"), Mapping):
        given["limits"] = {**stored.get("limits", {}), **limits}
    return checked_project(ProjectSettings, {**stored, **given}, place="")


def checked_project(kind: type[Settings], values: Mapping[str, Any], *, place: str) -> dict[str, Any]:
    """Only what differs from the defaults is stored, so that later defaults apply."""
    try:
        stored = kind.model_validate(values).model_dump(mode="json", exclude_defaults=True)
    except ValidationError as error:
        faults = [
            f"{place}{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}."
            for fault in error.errors()[:5]
        ]
        # A fault between two settings has no place.
        message = " ".join(fault.removeprefix(": ") for fault in faults)
        raise UserError(current_options().redactor.redact(message)) from None
    for name, value in stored.items():
        text = json.dumps(value)
        if current_options().redactor.find(text) or without_workers_secrets(text) != text:
            raise UserError(
                f"{place}{name} holds a secret. Remove it: the repository's code can read these settings, "
                "and they show in the evidence."
            )
    # A browser sends CRLF, and the shell would take the CR for part of a word.
    return {
        name: value.replace("\r\n", "\n") if isinstance(value, str) else value
        for name, value in stored.items()
    }


def checked_sub_projects(sub_projects: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    if len(sub_projects) > MAX_SUB_PROJECTS:
        raise UserError(f"A repository can have at most {MAX_SUB_PROJECTS} sub-projects.")
    checked = [
        checked_project(SubProject, values, place=f"sub_projects.{position}.")
        for position, values in enumerate(sub_projects)
    ]
    names = [project["name"] for project in checked]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise UserError(f"Two sub-projects are named {repeated}. Rename one.")
    return checked


def checked_prefixes(prefixes: Sequence[str]) -> list[str]:
    checked = list(dict.fromkeys(prefix.strip() for prefix in prefixes if prefix.strip()))
    if len(checked) > MAX_PREFIXES:
        raise UserError(f"At most {MAX_PREFIXES} command prefixes can be listed.")
    for position, prefix in enumerate(checked, start=1):
        if len(prefix) > 200 or not is_encodable(prefix) or plain_words(prefix) is None:
            raise UserError(
                f"Command prefix {position} must be the first words of one simple command, such as "
                "`ruff format`, with no pipe, redirection or chaining."
            )
    return checked


def checked_docs_paths(patterns: Sequence[str]) -> list[str]:
    checked = list(dict.fromkeys(pattern.strip() for pattern in patterns if pattern.strip()))
    if len(checked) > MAX_DOCS_PATHS:
        raise UserError(f"At most {MAX_DOCS_PATHS} docs paths can be listed.")
    for position, pattern in enumerate(checked, start=1):
        try:
            if len(pattern) > 200 or not pattern.isprintable():
                raise ValueError
            matches_anything = covered(["any-folder/any-name"], folder="", patterns=[pattern])
        except (ValueError, re.error):
            raise UserError(
                f"Docs path {position} must be one pattern as in .gitignore, such as /docs/ or *.md, "
                "of at most 200 characters."
            ) from None
        if matches_anything:
            raise UserError(
                f"Docs path {position} matches code too. Name the docs, or declare that there are no tests."
            )
    return checked


def set_fixtures(repository_id: int, paths: Sequence[str], *, actor: Actor) -> Repository:
    """Marks tracked files that the policy withholds as test fixtures: tests and agents can then read them."""
    require_admin(repository_id, actor)
    if len(paths) > MAX_FIXTURES:
        raise UserError(f"At most {MAX_FIXTURES} files can be marked as test fixtures.")
    wanted = sorted({normalize_path(path.strip()) for path in paths if path.strip()})
    known = get_repository(actor, repository_id).fixtures
    if added := [path for path in wanted if path not in known]:
        check_fixtures(repository_id, added)

    with transaction.atomic():
        repository = lock_as_admin(repository_id, actor)
        before, repository.fixtures = set(repository.fixtures), wanted
        repository.save(update_fields=["fixtures"])
        for action, changed in (
            ("fixture.marked", {*wanted} - before),
            ("fixture.unmarked", before - {*wanted}),
        ):
            for path in sorted(changed):
                audit.record(
                    action, actor=actor, target=repository.name, repository_id=repository.pk, path=path
                )
    return repository


def check_fixtures(repository_id: int, paths: list[str]) -> None:
    for path in paths:
        if Policy().check_path(path, Access.READ).allowed:
            raise UserError(
                f"{path or 'The root'} is not withheld, so it needs no mark. Name withheld files."
            )
        if not Policy(frozenset([path])).can_read(path):
            raise UserError(f"{path} can never be read, not even as a test fixture.")
    untracked = ask_worker(Job.Kind.FIND_UNTRACKED, repository_id=repository_id, paths=paths)["paths"]
    if untracked:
        raise UserError(
            f"The default branch has no file {untracked[0]}. Give each file's exact path; patterns and "
            "folders are not taken."
        )
