"""The parts of other pages that tell of triggers."""

from typing import Any

from django import template

from runs.automation.triggers import hooks
from runs.automation.triggers.owners import actor_for
from runs.core.errors import ForbiddenError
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
        "lacks_owner": settings.enabled and lacks_owner(repository),
        "deliveries": repository.deliveries.order_by("-pk")[:RECENT],
    }


def lacks_owner(repository: Repository) -> bool:
    settings = Triggers.of(repository)
    try:
        actor_for(repository)
    except ForbiddenError:
        return bool(settings.owner or not settings.users)
    return False


@register.simple_tag
def others_in_thread(run: Run) -> list[Run]:
    return list(Run.objects.filter(thread=run.thread_id).exclude(pk=run.pk).only("state").order_by("pk"))
