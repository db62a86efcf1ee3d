"""An admin's defaults and limits."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from pydantic import ValidationError

from policy import UserError
from runs.audit import log as audit
from runs.audit.actors import Actor, Role
from runs.catalog.names import checked_model
from runs.core.actions.settings import lock_as_admin
from runs.core.model_defaults import DEFAULT_ROLES, providers_of, require_provider
from runs.core.permissions import require_role
from runs.core.selectors import live_workers
from runs.providers import Sampling, sampling_options_of
from runs.providers.endpoints import MODEL_SPEC
from runs.repos.models import ModelDefault, Repository
from runs.repos.provider_limit import OLLAMA_CLOUD, require_allowed

MOST_PROVIDERS = 50


@transaction.atomic
def set_defaults(
    repository_id: int | None, defaults: Mapping[str, Mapping[str, Any] | None], *, actor: Actor
) -> None:
    """For one repository, or with None for the installation.

    A role maps to its `model` and `sampling`, or to None, which removes them. Other roles stay as they are.
    """
    repository = None if repository_id is None else lock_as_admin(repository_id, actor)
    require_role(actor, Role.ADMIN, "set a default model")
    if defaults.keys() - set(DEFAULT_ROLES):
        raise UserError(f"A role must be one of: {', '.join(DEFAULT_ROLES)}.")
    rows = ModelDefault.objects.filter(repository=repository)
    stored = {
        row.role: {"model": row.model, "sampling": row.sampling}
        for row in rows.select_for_update().order_by("pk")
    }
    changed: dict[str, dict[str, Any] | None] = {}
    for role in (role for role in DEFAULT_ROLES if role in defaults):
        typed, before = defaults[role], stored.get(role)
        try:
            after = None if typed is None else checked_default(typed, before, repository)
        except UserError as error:
            raise UserError(f"The default for {role}: {error}") from None
        if after == before:
            continue
        changed[role] = after
        if after is None:
            rows.filter(role=role).delete()
        else:
            rows.update_or_create(repository=repository, role=role, defaults=after)
    if changed:
        audit.record(
            "model.defaults_changed",
            actor=actor,
            target=repository.name if repository else "the whole installation",
            repository_id=repository_id,
            before={role: stored.get(role) for role in changed},
            after=changed,
        )


def checked_default(
    typed: Mapping[str, Any], before: Mapping[str, Any] | None, repository: Repository | None
) -> dict[str, Any]:
    model = checked_model(typed["model"])
    # One that is stored already must not stand in the way of other changes.
    if not before or before["model"] != model:
        if repository:
            require_allowed(model, repository.allowed_providers)
        if workers := live_workers():
            require_provider(model, workers)
    return {"model": model, "sampling": checked_sampling(typed.get("sampling") or {}, model)}


def checked_sampling(typed: Mapping[str, Any], model: str) -> dict[str, Any]:
    given = {name: value for name, value in typed.items() if value is not None}
    if given.keys() - set(taken := sampling_options_of(model)):
        takes = f"only {', '.join(taken)}. Leave the others" if taken else "no sampling options. Leave them"
        raise UserError(f"{model} takes {takes} empty.")
    try:
        return Sampling.model_validate(given).model_dump(exclude_none=True)
    except ValidationError as error:
        faults = (f"{fault['msg'].replace('Input', str(fault['loc'][0]))}." for fault in error.errors())
        raise UserError(" ".join(faults)) from None


@transaction.atomic
def limit_providers(repository_id: int, providers: Sequence[str] | None, *, actor: Actor) -> None:
    """None lifts the limit. It holds from the next request to a model, in runs under way too."""
    repository = lock_as_admin(repository_id, actor)
    before = repository.allowed_providers
    after = [] if providers is None else checked_providers(providers, before)
    if after != before:
        repository.allowed_providers = after
        repository.save(update_fields=["allowed_providers"])
        audit.record(
            "repository.providers_limited",
            actor=actor,
            target=repository.name,
            repository_id=repository.pk,
            before={"allowed_providers": before or None},
            after={"allowed_providers": after or None},
        )


def checked_providers(typed: Sequence[str], before: Sequence[str]) -> list[str]:
    if len(typed) > MOST_PROVIDERS:
        raise UserError(f"A limit names at most {MOST_PROVIDERS} providers. Name fewer.")
    names = sorted(set(typed))
    if not set(names) - {OLLAMA_CLOUD}:
        raise UserError(f"Name at least one provider besides {OLLAMA_CLOUD}, or lift the limit.")
    if not all(":" not in name and MODEL_SPEC.fullmatch(f"{name}:model") for name in names):
        raise UserError("Name each provider as it stands before a model's colon, such as ollama.")
    known = providers_of(live_workers())
    if known and set(names) - {*known, *before, OLLAMA_CLOUD}:
        raise UserError(f"A limit can name only providers that are set up: {', '.join(known)}.")
    return names
