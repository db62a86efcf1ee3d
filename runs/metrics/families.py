"""What is counted, and which values each label may take."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from policy.evaluator import Role, tools_for

OTHER = "other"
# For a label whose values come from our own code or the admin's configuration, never from outside.
OUR_OWN = None
PLAIN_VALUE = re.compile(r"[\w.-]{1,48}", re.ASCII)
MICROSECONDS = 10**6
# As fine as the ledger.
PARTS_OF_A_DOLLAR = 10**8

TOOLS = sorted({tool for role in Role for tool in tools_for(role, with_commands=True)})
FORGES = ("github", "forgejo")
WEBHOOK_EVENTS = (
    *("ping", "push", "issues", "issue_comment", "pull_request", "pull_request_review"),
    *("pull_request_review_comment", "check_run", "check_suite", "workflow_run", "status"),
)
WEBHOOK_OUTCOMES = ("accepted", "ignored", "duplicate", "refused", "bad_signature", "invalid", "failed")


@dataclass(frozen=True)
class Family:
    name: str
    help: str
    labels: Mapping[str, Collection[str] | None] = field(default_factory=dict)
    # Stored units in one that is shown.
    scale: int = 1
    # Upper bounds, in a histogram.
    buckets: tuple[float, ...] = ()

    def bounded(self, *values: str) -> list[str]:
        """A made-up name must not become a series."""
        return [
            value if (PLAIN_VALUE.fullmatch(value) if allowed is None else value in allowed) else OTHER
            for value, allowed in zip(values, self.labels.values(), strict=True)
        ]


WEBHOOKS = Family(
    "forgeai_webhook_events_total",
    "Webhook deliveries.",
    {"forge": FORGES, "event": WEBHOOK_EVENTS, "outcome": WEBHOOK_OUTCOMES},
)
STATE_CHANGES = Family("forgeai_state_changes_total", "Times that a run entered a state.", {"state": OUR_OWN})
QUEUE_WAIT = Family(
    "forgeai_queue_wait_seconds",
    "How long a run that was ready waited for a worker.",
    scale=MICROSECONDS,
    buckets=(0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600),
)
STAGE_TIME = Family(
    "forgeai_stage_seconds",
    "How long a run stayed in a stage, until the next one or a wait.",
    {"stage": OUR_OWN},
    scale=MICROSECONDS,
    buckets=(1, 5, 15, 30, 60, 120, 300, 600, 1800),
)
TOOL_CALLS = Family(
    "forgeai_tool_calls_total", "Agents' tool calls.", {"tool": TOOLS, "outcome": ("ok", "error", "denied")}
)
DENIALS = Family("forgeai_denials_total", "Calls and changes that the policy refused.", {"rule": OUR_OWN})
MODEL_CALLS = Family(
    "forgeai_model_calls_total",
    "Requests to models, retries included.",
    {"provider": OUR_OWN, "role": OUR_OWN, "outcome": ("answered", "cut_off", "failed")},
)
MODEL_RETRIES = Family(
    "forgeai_model_retries_total", "Requests that repeated a failed one.", {"provider": OUR_OWN}
)
TOKENS = Family(
    "forgeai_model_tokens_total",
    "Tokens used. The kinds do not overlap.",
    {"provider": OUR_OWN, "kind": ("input", "output", "cache_read", "cache_write")},
)
TOKENS_TAKEN_BACK = Family(
    "forgeai_model_tokens_taken_back_total", "Estimated tokens that proved too many.", TOKENS.labels
)
COST = Family(
    "forgeai_model_cost_usd_total",
    "US dollars spent on calls with a known price.",
    {"provider": OUR_OWN},
    scale=PARTS_OF_A_DOLLAR,
)
COST_TAKEN_BACK = Family(
    "forgeai_model_cost_taken_back_usd_total",
    "Estimated cost that proved too high.",
    COST.labels,
    scale=PARTS_OF_A_DOLLAR,
)
UNPRICED_CALLS = Family(
    "forgeai_model_unpriced_calls_total", "Calls whose cost is not known.", {"provider": OUR_OWN}
)

FAMILIES = (
    *(WEBHOOKS, STATE_CHANGES, QUEUE_WAIT, STAGE_TIME, TOOL_CALLS, DENIALS, MODEL_CALLS, MODEL_RETRIES),
    *(TOKENS, TOKENS_TAKEN_BACK, COST, COST_TAKEN_BACK, UNPRICED_CALLS),
)
