"""The ledger's entries as metrics."""

from runs.budgets.models import Call
from runs.metrics import families
from runs.metrics.recording import part, record

OUTCOMES: dict[str, str] = {Call.Status.CHARGED: "answered", Call.Status.ESTIMATED: "cut_off"}


def count_call(before: Call, after: Call | None) -> None:
    """`after` is None for a call that was released.

    An estimate that is replaced has been counted already. A counter never goes back, so what was too much
    goes into a counter of its own.
    """
    provider, parts = before.model.partition(":")[0], []
    if before.status == Call.Status.RESERVED:
        outcome = OUTCOMES[after.status] if after else "failed"
        parts.append(part(families.MODEL_CALLS, provider, before.role, outcome))
        if after and after.cost_usd is None:
            parts.append(part(families.UNPRICED_CALLS, provider))
    old, new = figures_of(before), figures_of(after)
    for kind in old.keys() | new.keys():
        change = new.get(kind, 0) - old.get(kind, 0)
        if kind == "cost":
            family = families.COST if change > 0 else families.COST_TAKEN_BACK
            parts.append(part(family, provider, amount=abs(change)))
        else:
            family = families.TOKENS if change > 0 else families.TOKENS_TAKEN_BACK
            parts.append(part(family, provider, kind, amount=abs(change)))
    record(*parts)


def figures_of(call: Call | None) -> dict[str, int]:
    if call is None or call.status == Call.Status.RESERVED:
        return {}
    return {
        "input": max(call.input_tokens - call.cache_read_tokens - call.cache_write_tokens, 0),
        "output": call.output_tokens,
        "cache_read": call.cache_read_tokens,
        "cache_write": call.cache_write_tokens,
        "cost": int((call.cost_usd or 0) * families.PARTS_OF_A_DOLLAR),
    }
