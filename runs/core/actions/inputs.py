"""Checks on what people type."""

from decimal import Decimal

from policy import UserError

MAX_TASK = 50_000
MAX_PLAN = 50_000
MAX_COMMENT = 10_000
MAX_SOURCE = 1_000
MAX_SEARCH_WORDS = 12
LEAST_COST_USD = Decimal("0.00000001")
MOST_COST_USD = Decimal(10_000)


def checked_text(
    text: str, name: str, limit: int, *, required: bool = False, remedy: str = "Shorten it."
) -> str:
    if len(text) > limit:
        raise UserError(f"The {name} has {len(text):,} characters; the limit is {limit:,}. {remedy}")
    if "\0" in text or not is_encodable(text):
        raise UserError(f"The {name} holds a NUL or a broken character. Remove it.")
    text = text.replace("\r\n", "\n").strip()
    if required and not text:
        raise UserError(f"The {name} is empty. Fill it in.")
    return text


def check_search_words(text: str) -> None:
    if len(text.split()) > MAX_SEARCH_WORDS:
        raise UserError(f"Search for at most {MAX_SEARCH_WORDS} words.")


def is_encodable(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def checked_cost(amount: Decimal | float | None) -> Decimal | None:
    if amount is None:
        return None
    cost = Decimal(str(amount))
    if not cost.is_finite() or not LEAST_COST_USD <= cost <= MOST_COST_USD:
        raise UserError(f"max_cost_usd must be above 0 and at most {MOST_COST_USD:,}.")
    return cost.quantize(LEAST_COST_USD)
