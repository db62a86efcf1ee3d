"""The parts of other pages that tell of triggers."""

from typing import Any

from django import template

from runs.automation.triggers import hooks
from runs.core.models import Run
from runs.repos.automation.triggers import Triggers
from runs.repos.models import Repository

RECENT = 25

register = template.Library()


@register.simple_tag
def listening_of(repository: Repository) -> dict[str, Any]:
    settings, listener = Triggers.of(repository), hooks.listener_of(repository)
    return {
        "listener": listener,
        "why_no_hook": hooks.why_no_hook(),
        "is_moved": listener.hook_url not in ("", hooks.address_of(repository)),
        "lacks_owner": settings.enabled and not (settings.owner or settings.users),
        "deliveries": repository.deliveries.order_by("-pk")[:RECENT],
    }


@register.simple_tag
def others_in_thread(run: Run) -> list[Run]:
    return list(Run.objects.filter(thread=run.thread_id).exclude(pk=run.pk).only("state").order_by("pk"))
