"""The webhook's button, and the list of issues to start a run on."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import whole_number
from forgeai.console.section_form import controls_of
from forgeai.console.views.automation import sections_for
from forgeai.console.views.forms import REFUSALS, render_refusal
from forgeai.console.views.settings import form_page, repository_to_change
from runs.automation.triggers import hooks, picking
from runs.core import selectors
from runs.core.actions.starting import require_requester
from runs.repos.automation.triggers import Triggers


@require_http_methods(["GET", "HEAD", "POST"])
def hook(request: HttpRequest, repository_id: int) -> HttpResponse:
    repository = repository_to_change(request, repository_id)
    if request.method != "POST":
        return redirect("automation-triggers", repository_id)
    installed = "remove" not in request.POST
    context = {
        "tab": "automation",
        "section": Triggers.of(repository),
        "sections": [(f"automation-{each.name}", each.heading) for each in sections_for(repository)],
        "controls": controls_of(Triggers.of(repository)),
    }
    return form_page(
        request,
        repository,
        "automation/section.html",
        context,
        lambda: hooks.set_hook(repository_id, installed=installed, actor=actor_of(request)),
        then="automation-triggers",
        saved="The webhook is installed." if installed else "The webhook is removed.",
    )


@require_http_methods(["GET", "HEAD", "POST"])
def issues(request: HttpRequest, repository_id: int) -> HttpResponse:
    actor = actor_of(request)
    context: dict[str, Any] = {"repository": selectors.get_repository(actor, repository_id)}
    require_requester(actor)
    refusal = None
    if request.method == "POST":
        try:
            number = whole_number(request.POST.get("number", ""), "number")
            version = request.POST.get("version", "")
            run = picking.start_on_issue(repository_id, number, version=version, actor=actor)
        except REFUSALS as error:
            refusal = error
        else:
            return redirect("run", run.pk)
    try:
        skip = whole_number(request.GET.get("cursor") or "0", "cursor")
        page = picking.open_issues(repository_id, skip=skip, actor=actor)
        context |= {"page": page, "issues": page["items"]}
    except REFUSALS as error:
        refusal = refusal or error
    if refusal:
        return render_refusal(request, "triggers/issues.html", context, refusal)
    return render(request, "triggers/issues.html", context)
