"""Available in every template."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from forgeai.console import visible
from forgeai.console.navigation import admin_links
from forgeai.console.setup_page import SetupCheck
from runs.budgets.caps import dollars
from runs.core.models import Run
from runs.core.states import ACTIVE, AWAITING_DECISION, WAITS, State

register = template.Library()
register.filter("visible", visible.visible)
register.filter("visible_line", visible.visible_line)
register.filter("terminal", visible.terminal)
register.filter("admin_links", admin_links)

TONES: dict[str, str] = {
    **dict.fromkeys(ACTIVE, "busy"),
    **dict.fromkeys(AWAITING_DECISION | WAITS, "warn"),
    State.COMPLETED: "good",
    State.FAILED: "bad",
    "proven": "good",
    "passing": "good",
    "unverified": "warn",
    "failing": "bad",
}


@register.filter
def tone(state_or_verdict: str) -> str:
    return TONES.get(state_or_verdict, "plain")


@register.filter
def as_check(run: Run) -> SetupCheck:
    return SetupCheck(run)


@register.filter
def money(amount: Decimal | None) -> str:
    if amount is None:
        return "unknown"
    return "under $0.0001" if 0 < amount < Decimal("0.0001") else dollars(amount)


@register.filter
def size(count: int) -> str:
    """In the decimal units that the limits are stated in."""
    if count < 1_000:
        return f"{count} bytes"
    if count >= 999_950_000:
        return f"{round(count / 1e9, 1):g} GB"
    return f"{count / 1e3:.0f} kB" if count < 999_500 else f"{round(count / 1e6, 1):g} MB"


@register.filter
def duration(seconds: float) -> str:
    """Mirrored in console.js, which keeps it ticking."""
    minutes, seconds = divmod(max(int(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 24:
        return f"{hours // 24}d {hours % 24}h"
    if hours:
        return f"{hours}h {minutes}m"
    return f"{minutes}m {seconds}s" if minutes else f"{seconds}s"


@register.filter
def since(moment: datetime) -> float:
    return (timezone.now() - moment).total_seconds()


@register.filter
def ago(moment: datetime) -> SafeString:
    seconds = since(moment)
    return time_element(moment, "just now" if seconds < 60 else f"{duration(seconds).split()[0]} ago")


@register.filter
def clock(moment: datetime) -> SafeString:
    return time_element(moment, f"{moment.astimezone(UTC):%H:%M:%S}", "time")


@register.filter
def timestamp(moment: datetime) -> SafeString:
    return time_element(moment, f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}", "full")


def time_element(moment: datetime, text: str, local: str = "") -> SafeString:
    """console.js rewrites those with `data-local` in the reader's time zone."""
    exact = moment.astimezone(UTC).isoformat(timespec="seconds")
    return format_html('<time datetime="{0}" title="{0}" data-local="{1}">{2}</time>', exact, local, text)


@register.filter
def pairs(mapping: object) -> list[tuple[str, str]]:
    """Not `mapping.items` in a template, which a model could answer with an argument of that name."""
    if not isinstance(mapping, dict):
        return []
    return [
        (key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for key, value in mapping.items()
        if value not in (None, {})
    ]


@register.filter
def web_link(url: str) -> str:
    return url if url.startswith(("https://", "http://")) else ""


@register.filter
def written(typed: Mapping[str, str]) -> list[str]:
    """What a refused form held, since the page that comes back may no longer have that form."""
    fields = ("comment", "override_reason", "message", "answer", "plan")
    return [typed[field] for field in fields if typed.get(field)]
