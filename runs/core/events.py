from typing import Any

from django.db.models import QuerySet

from policy import Redactor
from policy.escapes import without_escapes
from runs.core.models import Event, Run
from runs.metrics import families
from runs.metrics.recording import part, record
from runs.options import current_options
from runs.statements import Prepared, insert

MAX_TEXT = 70_000
MAX_VALUE = 4_000
PLAN_EDITED = "run.plan_edited"


def add_event(run: Run, kind: Event.Kind, text: str, **data: Any) -> None:
    """The caller holds the run's row lock, which keeps the numbers in order."""
    redactor = current_options().redactor
    [(last,)] = last_event(run.pk) or [(0,)]
    # Redact, then cut: half a secret would match no pattern.
    event = Event(
        run_id=run.pk,
        number=last + 1,
        kind=kind,
        text=shorten(redactor.redact(safely_coloured(text, redactor)), MAX_TEXT),
        data=shorten_values(redactor.redact_value(data)),
    )
    insert(event)
    count_event(kind, data)


@Prepared
def last_event(run_id: int) -> "QuerySet[Event, tuple[int]]":
    return Event.objects.filter(run=run_id).order_by("-number").values_list("number")[:1]


def count_event(kind: Event.Kind, data: dict[str, Any]) -> None:
    if kind == Event.Kind.STATE:
        record(part(families.STATE_CHANGES, str(data.get("state"))))
    elif kind == Event.Kind.TOOL:
        record(part(families.TOOL_CALLS, str(data.get("tool")), "error" if data.get("is_error") else "ok"))
    elif kind == Event.Kind.DENIED:
        record(part(families.DENIALS, str(data.get("rule"))))


def safely_coloured(text: str, redactor: Redactor) -> str:
    """Without its escapes, if they keep a secret from being recognised."""
    plain = without_escapes(text)
    return plain if plain != text and redactor.redact(plain) != plain else text


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}\n[{len(text) - limit:,} more characters]"


def shorten_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: shorten_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [shorten_values(item) for item in value]
    return shorten(value, MAX_VALUE) if isinstance(value, str) else value
