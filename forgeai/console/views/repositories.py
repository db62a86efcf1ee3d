from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from forgeai.accounts.middleware import actor_of
from forgeai.accounts.models import User
from forgeai.api.paging import page_of
from forgeai.console.setup_page import Projects, SetupCheck
from forgeai.console.views.forms import REFUSALS, render_refusal
from runs.audit.actors import Actor, Role
from runs.core import actions, selectors
from runs.core.models import Run
from runs.core.permissions import require_role
from runs.repos.models import Repository

RECENT_RUNS = 10


@require_safe
def repository_list(request: HttpRequest) -> HttpResponse:
    page = page_of(selectors.visible_repositories(actor_of(request)), request.GET.get("cursor"))
    return render(request, "repositories/list.html", {"page": page})


@require_http_methods(["GET", "HEAD", "POST"])
def connect(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    require_role(actor, Role.ADMIN, "connect a repository")
    if request.method != "POST":
        return render(request, "repositories/connect.html")
    try:
        repository = actions.connect_repository(
            request.POST.get("source", ""),
            test_command=request.POST.get("test_command", ""),
            install_command=request.POST.get("install_command", ""),
            actor=actor,
        )
    except REFUSALS as error:
        return render_refusal(request, "repositories/connect.html", {}, error)
    messages.success(request, "The repository is connected.")
    return redirect("repository", repository.pk)


@require_safe
def repository_page(request: HttpRequest, repository_id: int) -> HttpResponse:
    actor = actor_of(request)
    repository = selectors.get_repository(actor, repository_id)
    return render(request, "repositories/page.html", page_context(actor, repository))


@require_http_methods(["GET", "HEAD", "POST"])
def change_access(request: HttpRequest, repository_id: int) -> HttpResponse:
    actor = actor_of(request)
    repository = selectors.get_repository(actor, repository_id)
    if request.method == "POST":
        change = actions.revoke_access if "revoke" in request.POST else actions.grant_access
        try:
            change(request.POST.get("username", ""), repository_id, actor=actor)
        except REFUSALS as error:
            return render_refusal(request, "repositories/page.html", page_context(actor, repository), error)
    return redirect("repository", repository_id)


def page_context(actor: Actor, repository: Repository) -> dict[str, Any]:
    people = User.objects.filter(is_active=True).order_by("username")
    others = people.exclude(role=Role.ADMIN)
    runs = selectors.visible_runs(actor).filter(repository=repository)
    checked = runs.filter(kind=Run.Kind.CHECK).first()
    return {
        "repository": repository,
        "projects": Projects(repository),
        "check": SetupCheck(checked) if checked else None,
        "runs": runs[:RECENT_RUNS],
        "admins": people.filter(role=Role.ADMIN),
        "members": others.filter(grants__repository=repository),
        "candidates": others.exclude(grants__repository=repository),
    }
