"""An admin's changes to a repository's settings for work with its forge."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from policy import UserError
from runs.audit import log as audit
from runs.audit.actors import Actor
from runs.core.actions.settings import checked_project, lock_as_admin
from runs.repos.automation.section import Section
from runs.repos.models import Repository


@transaction.atomic
def change_section(
    repository_id: int, section: type[Section], changes: Mapping[str, Any], *, actor: Actor
) -> Repository:
    """Settings that `changes` leaves out stay as they are."""
    repository = lock_as_admin(repository_id, actor)
    if section.needs_forge and not repository.has_pull_requests:
        raise UserError(f"{section.heading} can be set only for a repository on GitHub, Forgejo or Gitea.")
    before = section.of(repository).model_dump(mode="json")
    repository.automation[section.name] = checked_project(section, merged(before, changes), place="")
    after = section.of(repository).model_dump(mode="json")
    if changed := [name for name in after if after[name] != before[name]]:
        repository.save(update_fields=["automation"])
        audit.record(
            "repository.automation_changed",
            actor=actor,
            target=repository.name,
            repository_id=repository.pk,
            section=section.name,
            before={name: before[name] for name in changed},
            after={name: after[name] for name in changed},
        )
    return repository


def merged(stored: Any, changes: Any) -> Any:
    if not (isinstance(stored, Mapping) and isinstance(changes, Mapping)):
        return changes
    return {**stored, **{name: merged(stored.get(name), value) for name, value in changes.items()}}
