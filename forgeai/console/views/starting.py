from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import whole_number
from forgeai.console.views.forms import REFUSALS, render_refusal, typed_budget
from policy import UserError
from runs.audit.actors import Role
from runs.budgets.models import DEFAULT_COST_USD
from runs.core import actions, selectors
from runs.core.permissions import require_role


@require_http_methods(["GET", "HEAD", "POST"])
def new_run(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    require_role(actor, Role.OPERATOR, "start a run")
    chosen = request.POST.get("repo_id") or request.GET.get("repo_id", "")
    context = {
        "repositories": selectors.visible_repositories(actor).order_by("name"),
        "chosen": chosen,
        "default_budget": DEFAULT_COST_USD,
    }
    if request.method != "POST":
        return render(request, "runs/new.html", context)
    try:
        if not chosen:
            raise UserError("Choose a repository.")
        run = actions.start_run(
            whole_number(chosen, "repository"),
            request.POST.get("task", ""),
            base=request.POST.get("base", ""),
            model=request.POST.get("model", ""),
            plan_approval="plan_approval" in request.POST,
            max_cost_usd=typed_budget(request),
            actor=actor,
        )
    except REFUSALS as error:
        return render_refusal(request, "runs/new.html", context, error)
    return redirect("run", run.pk)


@require_http_methods(["GET", "HEAD", "POST"])
def sample_run(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("inbox")
    return redirect("run", actions.start_sample_run(actor=actor_of(request)).pk)
