"""The Models page, and a repository's model settings."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import whole_number
from forgeai.console.defaults_form import role_rows, typed_defaults
from forgeai.console.views.forms import REFUSALS, render_refusal
from forgeai.console.views.settings import form_page, repository_to_change
from runs.audit.actors import Actor, Role
from runs.catalog import setting, tasks
from runs.catalog.choices import choices_for
from runs.catalog.listings import current_listings, stored_listings
from runs.catalog.models import ACTIVE
from runs.catalog.overview import overview
from runs.core.model_defaults import providers_of
from runs.core.permissions import require_role
from runs.core.selectors import live_workers, visible_repositories
from runs.providers.endpoints import OLLAMA
from runs.repos.automation.roles import Roles, TeamRole
from runs.repos.models import ModelDefault
from runs.repos.provider_limit import OLLAMA_CLOUD, is_allowed

TEMPLATE = "models/page.html"
ENDED_TASKS_SHOWN = 5


@require_http_methods(["GET", "HEAD", "POST"])
def models_page(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    require_role(actor, Role.ADMIN, "see the model settings")
    if request.method != "POST":
        return render(request, TEMPLATE, page_context(actor, request.POST))
    try:
        if done := apply(request.POST, actor):
            messages.success(request, done)
    except REFUSALS as error:
        return render_refusal(request, TEMPLATE, page_context(actor, request.POST), error)
    return redirect("models")


def apply(typed: QueryDict, actor: Actor) -> str:
    if "pull" in typed:
        tasks.start_pull(str(typed["pull"]), actor=actor)
    elif "test" in typed:
        tasks.start_test(str(typed["test"]), actor=actor)
    elif "cancel" in typed:
        tasks.cancel_task(whole_number(str(typed["cancel"]), "id"), actor=actor)
    elif "refresh" in typed:
        current_listings(providers_of(live_workers()), refresh=True)
    else:
        setting.set_defaults(None, typed_defaults(typed), actor=actor)
        return "The defaults are saved. Runs under way keep their models."
    return ""


def page_context(actor: Actor, typed: QueryDict) -> dict[str, Any]:
    settings = overview(None, actor=actor)
    with_defaults = set(ModelDefault.objects.values_list("repository_id", flat=True))
    return {
        "overview": settings,
        "rows": role_rows(settings, typed),
        "listings": stored_listings(settings.providers),
        "can_pull": OLLAMA in settings.providers,
        "repositories": [
            (repository, repository.pk in with_defaults)
            for repository in visible_repositories(actor).order_by("name")
        ],
        **tasks_context(actor),
    }


def tasks_context(actor: Actor) -> dict[str, Any]:
    kept = list(tasks.visible_tasks(actor))
    active = [task for task in kept if task.status in ACTIVE]
    ended = [task for task in kept if task.status not in ACTIVE]
    return {"tasks": active + ended[:ENDED_TASKS_SHOWN], "mark": "-".join(str(task.pk) for task in active)}


@require_safe
def lists(request: HttpRequest) -> HttpResponse:
    require_role(actor_of(request), Role.ADMIN, "see every provider's models")
    return render(request, "models/lists.html", {"listings": current_listings(providers_of(live_workers()))})


@require_safe
def known_models(request: HttpRequest, repository_id: int) -> HttpResponse:
    """Apart from the page, since a provider may be slow to list them."""
    repository = repository_to_change(request, repository_id)
    entries = choices_for(actor_of(request), repository.pk).items
    return render(request, "models/known.html", {"entries": entries})


@require_safe
def task_progress(request: HttpRequest) -> HttpResponse:
    """While the same tasks are under way only their figures are replaced, so no click on Cancel is lost."""
    context = tasks_context(actor_of(request))
    if request.GET.get("mark") == context["mark"]:
        return render(request, "models/progress_only.html", context)
    response = render(request, "models/tasks.html", context | {"is_swapped_in": True})
    response["HX-Trigger"] = "models-changed"
    return response


@require_http_methods(["GET", "HEAD", "POST"])
def repository_models(request: HttpRequest, repository_id: int) -> HttpResponse:
    repository, actor, typed = repository_to_change(request, repository_id), actor_of(request), request.POST
    settings, roles = overview(repository_id, actor=actor), Roles.of(repository)

    def save() -> None:
        if "limit" in typed:
            providers = None if typed["limit"] == "none" else typed.getlist("provider")
            setting.limit_providers(repository_id, providers, actor=actor)
        else:
            setting.set_defaults(repository_id, typed_defaults(typed), actor=actor)

    allowed = repository.allowed_providers
    offered = {*settings.providers, *allowed, *([OLLAMA_CLOUD] if OLLAMA in settings.providers else [])}
    context = {
        "overview": settings,
        "rows": role_rows(settings, typed),
        "offered": sorted(offered),
        "is_limited": typed["limit"] != "none" if "limit" in typed else bool(allowed),
        "ticked": typed.getlist("provider") if "limit" in typed else allowed,
        "team_models": [
            (role.label, model, is_allowed(model, allowed))
            for role in TeamRole
            if (model := roles.settings_of(role).model)
        ],
    }
    return form_page(request, repository, "settings/models.html", context, save, then="repository-models")
