import time
from decimal import Decimal
from functools import lru_cache

from django.db.models import QuerySet

from runs.budgets.models import Price
from runs.providers import Usage, is_cloud_model, split_model
from runs.providers.endpoints import OLLAMA
from runs.statements import Prepared

SCRIPTED_PROVIDER = "scripted"
MILLION = 1_000_000
# Where the price table knows a provider by another name.
NAMES_IN_TABLE = {"bedrock": "aws", "vertex": "google"}


def load_prices() -> None:
    """Spares the first run the wait for the price table."""
    price_of("anthropic:none", Usage())


def own_price(model: str) -> Price | None:
    """What an admin has set, which wins over the table."""
    return next(iter(prices_of_model(model)), None)


@Prepared
def prices_of_model(model: str) -> QuerySet[Price]:
    return Price.objects.filter(model=model)


def price_of(model: str, usage: Usage, own: Price | None = None) -> Decimal | None:
    """In US dollars, or None where the model's price is not known."""
    provider, name = split_model(model)
    if provider == SCRIPTED_PROVIDER:
        return Decimal(0)
    # A server may report more cached tokens than input tokens.
    cached = usage.cache_read_tokens + usage.cache_write_tokens
    uncached = max(usage.input_tokens - cached, 0)
    if own:
        return (
            uncached * own.input_usd
            + usage.output_tokens * own.output_usd
            + usage.cache_read_tokens * own.cache_read_usd
            + usage.cache_write_tokens * own.cache_write_usd
        ) / MILLION
    if provider == OLLAMA:
        return None if is_cloud_model(model) else Decimal(0)

    return listed_price(provider, name, usage, int(time.time()) // 60)


@lru_cache(maxsize=512)
def listed_price(provider: str, name: str, usage: Usage, minute: int) -> Decimal | None:
    """Kept for the `minute` alone, since some prices go by the time of day."""
    cached = usage.cache_read_tokens + usage.cache_write_tokens
    # The price table takes a while to load, and only the worker needs it.
    import genai_prices

    counted = genai_prices.Usage(
        input_tokens=max(usage.input_tokens, cached),
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    try:
        return genai_prices.calc_price(
            counted, name, provider_id=NAMES_IN_TABLE.get(provider, provider)
        ).total_price
    except LookupError:
        return None


def worst_price(
    model: str, input_tokens: int, output_tokens: int, own: Price | None = None
) -> Decimal | None:
    """Whether or not the provider reads or writes its cache."""
    prices = [
        price_of(model, Usage(input_tokens=input_tokens, output_tokens=output_tokens, **cached), own)
        for cached in ({}, {"cache_write_tokens": input_tokens}, {"cache_read_tokens": input_tokens})
    ]
    return max((price for price in prices if price is not None), default=None)
