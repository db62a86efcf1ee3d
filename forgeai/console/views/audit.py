from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import page_of
from runs.core import selectors
from runs.core.actions.inputs import checked_text


@require_safe
def audit_log(request: HttpRequest) -> HttpResponse:
    entries = selectors.audit_entries(actor_of(request))
    actions = entries.order_by("action").values_list("action", flat=True).distinct()
    if action := checked_text(request.GET.get("action", ""), "action", 64):
        entries = entries.filter(action=action)
    context = {"page": page_of(entries, request.GET.get("cursor")), "actions": actions, "action": action}
    return render(request, "audit.html", context)
