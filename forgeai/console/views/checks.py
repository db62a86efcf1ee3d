"""Starting a check of the set-up, and acting on what it found."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from forgeai.accounts.middleware import actor_of
from forgeai.console.project_form import typed_limits
from forgeai.console.views.forms import REFUSALS, render_refusal
from forgeai.console.views.runs import page_context
from forgeai.console.views.settings import replace_sub_project
from policy import UserError
from runs.core import actions, selectors
from runs.core.actions.settings import require_admin
from runs.repos.models import Repository


@require_http_methods(["GET", "HEAD", "POST"])
def check_setup(request: HttpRequest, repository_id: int) -> HttpResponse:
    actor = actor_of(request)
    if request.method != "POST":
        return redirect("repository", selectors.get_repository(actor, repository_id).pk)
    return redirect("run", actions.check_setup(repository_id, actor=actor).pk)


@require_http_methods(["GET", "HEAD", "POST"])
def apply_limits(request: HttpRequest, run_id: int) -> HttpResponse:
    """The form holds the figures that its page showed, so no other limit changes."""

    def change(repository: Repository) -> None:
        actor, limits = actor_of(request), typed_limits(request.POST.dict())
        if name := request.POST.get("project"):
            replace_sub_project(
                repository.pk, name, lambda old: [old | {"limits": old.get("limits", {}) | limits}], actor
            )
        else:
            actions.update_repository(repository.pk, limits=limits, actor=actor)

    return change_from_report(request, run_id, change, "The limits are applied.")


@require_http_methods(["GET", "HEAD", "POST"])
def mark_fixtures(request: HttpRequest, run_id: int) -> HttpResponse:
    def change(repository: Repository) -> None:
        if not (ticked := request.POST.getlist("path")):
            raise UserError("Tick the files to mark as test fixtures.")
        actions.set_fixtures(repository.pk, [*repository.fixtures, *ticked], actor=actor_of(request))

    return change_from_report(request, run_id, change, "The files are marked as test fixtures.")


def change_from_report(
    request: HttpRequest, run_id: int, change: Callable[[Repository], None], done: str
) -> HttpResponse:
    repository = selectors.get_run(actor_of(request), run_id).repository
    if request.method == "POST":
        require_admin(repository.pk, actor_of(request))
        try:
            change(repository)
        except REFUSALS as error:
            context = page_context(request, run_id) | {"ticked": request.POST.getlist("path")}
            return render_refusal(request, "runs/page.html", context, error)
        messages.success(request, done)
    return redirect("run", run_id)
