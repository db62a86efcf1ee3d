from decimal import Decimal

from runs.providers import Usage, split_model

SCRIPTED_PROVIDER = "scripted"


def load_prices() -> None:
    """Spares the first run the wait for the price table."""
    price_of("anthropic:none", Usage())


def price_of(model: str, usage: Usage) -> Decimal | None:
    """In US dollars, or None where the model's price is not known."""
    provider, name = split_model(model)
    if provider == SCRIPTED_PROVIDER:
        return Decimal(0)

    # The price table takes a while to load, and only the worker needs it.
    import genai_prices

    counted = genai_prices.Usage(
        # A server may report more cached tokens than input tokens, which the calculation refuses.
        input_tokens=max(usage.input_tokens, usage.cache_read_tokens + usage.cache_write_tokens),
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    try:
        return genai_prices.calc_price(counted, name, provider_id=provider).total_price
    except LookupError:
        return None
