"""The models that a person may choose for a repository."""

from dataclasses import dataclass

from runs.audit.actors import Actor
from runs.catalog.listings import ListedModel, current_listings
from runs.core.model_defaults import ALL, CHAT, Defaults, providers_of
from runs.core.selectors import get_repository, live_workers
from runs.repos.provider_limit import is_allowed, is_cloud_name


@dataclass(frozen=True)
class Choices:
    items: list[ListedModel]
    default: str | None
    chat_default: str | None
    # None is no limit.
    allowed_providers: list[str] | None


def choices_for(actor: Actor, repository_id: int) -> Choices:
    """May wait for a worker, so never call it inside a transaction."""
    repository, workers = get_repository(actor, repository_id), live_workers()
    allowed, defaults = repository.allowed_providers, Defaults.as_workers_say(repository, workers)
    providers = [name for name in providers_of(workers) if not allowed or name in allowed]
    listed = {entry.model: entry for listing in current_listings(providers) for entry in listing.models}
    # Some providers have no list, and one may be down.
    for default in defaults.entries.values():
        if (provider := default.model.partition(":")[0]) in providers:
            listed.setdefault(
                default.model,
                ListedModel(model=default.model, provider=provider, is_cloud=is_cloud_name(default.model)),
            )
    items = [
        entry for model, entry in sorted(listed.items()) if entry.is_usable and is_allowed(model, allowed)
    ]
    for_runs, for_chat = (defaults.in_effect(role) for role in (ALL, CHAT))
    return Choices(
        items, for_runs.model if for_runs else None, for_chat.model if for_chat else None, allowed or None
    )
