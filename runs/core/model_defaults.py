"""Which model serves a role when nobody names one. The first that the repository's limit allows wins."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self

from django.db.models import Q

from policy import UserError
from policy.errors import TO_APPLY
from runs.budgets.prices import SCRIPTED_PROVIDER
from runs.core.models import Worker
from runs.core.selectors import live_workers
from runs.options import current_options
from runs.options.model_options import ROLES
from runs.providers import split_model
from runs.repos.models import ModelDefault, Repository
from runs.repos.provider_limit import is_allowed, require_allowed

ALL, CHAT = "all", "chat"
DEFAULT_ROLES = (ALL, *ROLES, CHAT)
NO_MODEL = (
    "No model is set up. Set ANTHROPIC_API_KEY or OPENAI_API_KEY (and FORGEAI_MODEL, to choose the model), "
    "or FORGEAI_MODEL=ollama:MODEL for a local one. "
    f"{TO_APPLY} For a provider that is set up, an admin can choose the default on the Models page."
)


class Source(StrEnum):
    """In order of precedence."""

    REPOSITORY = "repository"
    INSTALLATION = "installation"
    CONFIGURATION = "configuration"


@dataclass(frozen=True)
class Default:
    source: Source
    role: str
    model: str
    sampling: Mapping[str, Any] = field(default_factory=dict)


class Defaults:
    def __init__(self, repository: Repository | None, configured: Mapping[str, str]) -> None:
        """`configured` has the variables' models by role."""
        self.allowed: Sequence[str] = repository.allowed_providers if repository else ()
        rows = ModelDefault.objects.filter(Q(repository=None) | Q(repository=repository))
        entries = [
            Default(
                Source.REPOSITORY if row.repository_id else Source.INSTALLATION,
                row.role,
                row.model,
                row.sampling,
            )
            for row in rows
        ]
        entries += [Default(Source.CONFIGURATION, role, model) for role, model in configured.items() if model]
        self.entries = {(entry.source, entry.role): entry for entry in entries}

    @classmethod
    def in_worker(cls, repository: Repository) -> Self:
        options = current_options()
        return cls(repository, {ALL: options.model, **options.models.by_role})

    @classmethod
    def as_workers_say(cls, repository: Repository | None, workers: Iterable[Worker]) -> Self:
        configured: dict[str, str] = {}
        for worker in workers:
            told = {ALL: worker.model, **worker.role_models}
            configured = {role: model for role, model in told.items() if model} | configured
        return cls(repository, configured)

    def candidates(self, role: str) -> list[Default]:
        keys = dict.fromkeys((source, name) for source in Source for name in (role, ALL))
        return [self.entries[key] for key in keys if key in self.entries]

    def in_effect(self, role: str) -> Default | None:
        return next((each for each in self.candidates(role) if is_allowed(each.model, self.allowed)), None)

    def model(self, role: str) -> str:
        if default := self.in_effect(role):
            return default.model
        if not self.allowed:
            raise UserError(NO_MODEL)
        raise UserError(
            f"This repository is limited to {', '.join(self.allowed)}, and no default model is within that. "
            "Name such a model, or ask an admin to set a default in the repository's model settings."
        )

    def sampling(self, role: str, model: str) -> Mapping[str, Any]:
        """Options belong to the model that they were set with, so a fallback does not get another's."""
        return next((each.sampling for each in self.candidates(role) if each.model == model), {})


def usable_model(requested: str, repository: Repository | None = None, role: str = ALL) -> str:
    """Refuses now what no worker could run. With no worker up, the one that takes the run decides."""
    if requested and split_model(requested)[0] == SCRIPTED_PROVIDER:
        raise UserError("The scripted model only knows the sample run. Name a real model.")
    if requested and repository:
        require_allowed(requested, repository.allowed_providers)
    workers = live_workers()
    if not workers:
        return requested
    model = requested or Defaults.as_workers_say(repository, workers).model(role)
    # A worker answers for its own default.
    if requested or all(worker.model != model for worker in workers):
        require_provider(model, workers)
    return model


def providers_of(workers: Iterable[Worker]) -> list[str]:
    return sorted({name for worker in workers for name in worker.providers})


def require_provider(model: str, workers: Iterable[Worker]) -> None:
    provider, providers = split_model(model)[0], providers_of(workers)
    if provider not in providers:
        remedy = f"Use one of: {', '.join(providers)}." if providers else NO_MODEL
        raise UserError(f"The provider '{provider}' is not set up. {remedy}")
