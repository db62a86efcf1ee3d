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
from runs.providers import ModelInfo, list_models, split_model, window_of
from runs.providers.endpoints import OLLAMA, endpoint_of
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

    @property
    def is_usable(self) -> bool:
        """The adapter refuses a cloud model under a local name."""
        return self.chats is not False and self.is_cloud == is_cloud_name(self.model)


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
    asked_at, now = dict(Listing.objects.values_list("provider", "asked_at")), timezone.now()
    fresh = {provider for provider, at in asked_at.items() if at > now - FRESH_FOR and not refresh}
    if due := sorted(set(providers) - fresh):
        try:
            answers = ask_worker(JOB, providers=due)
        except OutageError as outage:
            return stored_listings(providers, str(outage))
        for provider, answer in answers.items():
            row, _ = Listing.objects.update_or_create(provider=provider, defaults=answer)
            # A pull that ended meanwhile has expired it, and may be missing from this answer.
            if row.asked_at == asked_at.get(provider):
                Listing.objects.filter(pk=row.pk, asked_at=row.asked_at).update(asked_at=now)
    return stored_listings(providers)


def expire_listing(provider: str) -> None:
    Listing.objects.filter(provider=provider).update(asked_at=timezone.now() - FRESH_FOR)


def ask_providers(providers: list[str]) -> dict[str, Any]:
    """The worker's answer. All are asked at once, so a slow one holds up no other for long."""
    ask = partial(ask_provider, deadline=time.monotonic() + PATIENCE_SECONDS)
    with ThreadPoolExecutor(len(providers)) as threads:
        return dict(zip(providers, threads.map(ask, providers), strict=True))


def window_used(model: str, info: ModelInfo) -> int:
    options = current_options()
    if split_model(model)[0] != OLLAMA:
        return window_of(model, options.endpoints, options.models.windows)
    # Given the endpoint, it would ask Ollama again, and with no deadline.
    wanted = window_of(model, {}, options.models.windows)
    return min(wanted, info.window or wanted)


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
            window_used=window_used(model, info),
            size_bytes=info.size_bytes,
            is_cloud=info.is_cloud or is_cloud_name(model),
        )
        for info in found
    ]
    return {"entries": [entry.model_dump() for entry in entries], "problem": ""}
