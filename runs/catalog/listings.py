"""Each provider's models. A worker asks the providers, and the answer is kept for a minute."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from django.utils import timezone
from pydantic import BaseModel

from policy import OutageError, StoppedError, UserError
from runs.catalog.models import Listing
from runs.core.jobs import ask_worker
from runs.options import current_options
from runs.providers import list_models, window_of
from runs.providers.endpoints import endpoint_of
from runs.repos.provider_limit import is_cloud_name

JOB = "list_models"
FRESH_FOR = timedelta(minutes=1)
PATIENCE_SECONDS = 8.0


class ListedModel(BaseModel):
    """None stands for what the provider does not say."""

    # As provider:model.
    model: str
    provider: str
    tools: bool | None = None
    # False for a model that only makes embeddings.
    chats: bool | None = None
    window: int | None = None
    # What a run takes the window to be.
    window_used: int | None = None
    size_bytes: int | None = None
    is_cloud: bool = False


@dataclass(frozen=True)
class ProviderModels:
    provider: str
    # From the last answer, which `problem` may have followed.
    models: list[ListedModel]
    problem: str
    is_known: bool = True


def stored_listings(providers: Sequence[str], problem: str = "") -> list[ProviderModels]:
    rows = Listing.objects.in_bulk(providers, field_name="provider")
    return [
        ProviderModels(name, [ListedModel(**entry) for entry in row.entries], problem or row.problem)
        if (row := rows.get(name))
        else ProviderModels(name, [], problem, is_known=False)
        for name in providers
    ]


def current_listings(providers: Sequence[str], *, refresh: bool = False) -> list[ProviderModels]:
    """May wait for a worker, so never call it inside a transaction."""
    fresh = Listing.objects.filter(asked_at__gt=timezone.now() - FRESH_FOR).values_list("provider", flat=True)
    if due := sorted(set(providers) - set(() if refresh else fresh)):
        try:
            answers = ask_worker(JOB, providers=due)
        except OutageError as outage:
            return stored_listings(providers, str(outage))
        for provider, answer in answers.items():
            Listing.objects.update_or_create(
                provider=provider, defaults=answer | {"asked_at": timezone.now()}
            )
    return stored_listings(providers)


def expire_listing(provider: str) -> None:
    Listing.objects.filter(provider=provider).update(asked_at=timezone.now() - FRESH_FOR)


def ask_providers(providers: list[str]) -> dict[str, Any]:
    """The worker's answer. All are asked at once, so a slow one holds up no other for long."""
    ask = partial(ask_provider, deadline=time.monotonic() + PATIENCE_SECONDS)
    with ThreadPoolExecutor(len(providers)) as threads:
        return dict(zip(providers, threads.map(ask, providers), strict=True))


def ask_provider(provider: str, deadline: float) -> dict[str, Any]:
    options = current_options()
    try:
        endpoint = endpoint_of(provider, options.endpoints)
        found = list_models(endpoint, should_stop=lambda: time.monotonic() > deadline)
    except StoppedError:
        return {"problem": f"{provider} sent no list in {PATIENCE_SECONDS:g} seconds. Try again later."}
    except (UserError, OutageError) as fault:
        return {"problem": str(fault)}
    entries = [
        ListedModel(
            model=(model := f"{provider}:{info.name}"),
            provider=provider,
            tools=info.has_tools,
            chats=info.chats,
            window=info.window,
            window_used=window_of(model, options.endpoints, options.models.windows),
            size_bytes=info.size_bytes,
            is_cloud=info.is_cloud or is_cloud_name(model),
        )
        for info in found
    ]
    return {"entries": [entry.model_dump() for entry in entries], "problem": ""}
