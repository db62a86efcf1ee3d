"""Call these in the transaction that records the thing itself, so that both are kept or neither."""

from bisect import bisect_left

from runs.metrics import families
from runs.metrics.families import Family
from runs.metrics.models import Count
from runs.statements import insert

# The last label of a histogram's row: a bucket's upper bound, or one of these.
SUM, INFINITY = "sum", "+Inf"


def part(family: Family, *labels: str, amount: int = 1) -> Count:
    return Count(name=family.name, labels=",".join(family.bounded(*labels)), amount=amount)


def timing(family: Family, *labels: str, seconds: float) -> list[Count]:
    # Two machines' clocks may disagree.
    seconds = max(seconds, 0)
    bound = (*family.buckets, INFINITY)[bisect_left(family.buckets, seconds)]
    return [
        Count(name=family.name, labels=",".join([*family.bounded(*labels), last]), amount=amount)
        for last, amount in ((str(bound), 1), (SUM, round(seconds * family.scale)))
    ]


def record(*parts: Count) -> None:
    insert(*(each for each in parts if each.amount > 0))


def count_webhook(forge: str, event: str, outcome: str) -> None:
    """Safe with a sender's own words: a value that `families` does not list counts as "other"."""
    record(part(families.WEBHOOKS, forge, event, outcome))


def count_denied_call(tool: str) -> None:
    record(part(families.TOOL_CALLS, tool, "denied"))


def count_model_retry(provider: str) -> None:
    record(part(families.MODEL_RETRIES, provider))


def time_queue_wait(seconds: float) -> None:
    record(*timing(families.QUEUE_WAIT, seconds=seconds))
