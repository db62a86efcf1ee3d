from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import whole_number
from forgeai.console.views.forms import REFUSALS, render_refusal
from policy import UserError
from runs.audit.actors import Actor, Role
from runs.core.selectors import get_repository, live_workers, visible_repositories
from runs.custom_agents import actions
from runs.custom_agents.reviewing import accepted_files, review_files
from runs.custom_agents.selectors import choices_on, installed_choices
from runs.repos.models import Repository

PAGE = "custom_agents/page.html"


@require_http_methods(["GET", "HEAD", "POST"])
def custom_agents(request: HttpRequest, repository_id: int) -> HttpResponse:
    actor, typed = actor_of(request), request.POST
    repository = get_repository(actor, repository_id)
    if request.method != "POST":
        return render(request, PAGE, page_context(actor, repository))
    try:
        if "revoke" in typed:
            actions.revoke_agent(repository_id, typed["revoke"], actor=actor)
        else:
            actions.accept_agent(repository_id, typed.get("path", ""), typed.get("digest", ""), actor=actor)
    except REFUSALS as error:
        return render_refusal(request, PAGE, page_context(actor, repository), error)
    return redirect("custom-agents", repository_id)


def page_context(actor: Actor, repository: Repository) -> dict[str, Any]:
    context = {"repository": repository, **listed(repository)}
    if not actor.is_at_least(Role.ADMIN):
        return context
    try:
        if not live_workers():
            raise UserError("No worker is up. Start one with `forgeai worker`.")
        return context | {"reviews": review_files(actor, repository.pk)}
    except REFUSALS as error:
        return context | {"reviews": accepted_files(repository), "unread": str(error)}


def listed(repository: Repository | None) -> dict[str, Any]:
    try:
        choices = choices_on(repository) if repository else list(installed_choices().values())
    except UserError as error:
        return {"agents_problem": str(error)}
    return {"agent_choices": choices, "agent_names": [choice.agent.name for choice in choices]}


def field_context(actor: Actor, typed_repository: str) -> dict[str, Any]:
    """For the new run's form, which has a repository once one is typed or there is only one."""
    repositories = visible_repositories(actor)
    if typed_repository.isascii() and typed_repository.isdigit():
        repositories = repositories.filter(pk=whole_number(typed_repository[:18], "repository"))
    found = list(repositories[:2])
    return listed(found[0] if len(found) == 1 else None)


@require_safe
def agent_field(request: HttpRequest) -> HttpResponse:
    context = field_context(actor_of(request), request.GET.get("repo_id", ""))
    return render(request, "custom_agents/field.html", context | {"typed": request.GET})
