from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import whole_number
from forgeai.api.uploads import FIELD, uploads_of
from forgeai.console.views.custom_agents import field_context
from forgeai.console.views.forms import REFUSALS, is_in_place, render_refusal, typed_budget
from policy import UserError
from runs.audit.actors import Role
from runs.budgets.caps import default_run_cap
from runs.core import actions, attachments, selectors
from runs.core.models import Run
from runs.core.permissions import require_role
from runs.core.terms import Terms
from runs.plans import starting
from runs.repos.automation.roles import TeamRole


@require_http_methods(["GET", "HEAD", "POST"])
def new_run(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    require_role(actor, Role.OPERATOR, "start a run")
    again = request.GET.get("again")
    earlier = selectors.get_run(actor, whole_number(again, "run")) if again else None
    kept = request.POST.getlist("keep")
    typed = as_typed(earlier) if earlier else {}
    chosen = request.POST.get("repo_id") or typed.get("repo_id") or request.GET.get("repo_id", "")
    context = {
        "repositories": selectors.visible_repositories(actor).order_by("name"),
        "chosen": chosen,
        "default_budget": f"{default_run_cap().normalize():f}",
        "earlier": earlier,
        "earlier_attachments": selectors.listed_attachments(earlier) if earlier else (),
        "kept": kept,
        "limits": attachments,
        "roles": TeamRole.choices,
        "lost_files": request.FILES.getlist(FIELD),
        **field_context(actor, chosen),
    }
    if request.method != "POST":
        return render(request, "runs/new.html", context | {"typed": typed})
    try:
        if not chosen:
            raise UserError("Choose a repository.")
        run = starting.start_run(
            whole_number(chosen, "repository"),
            request.POST.get("task", ""),
            base=request.POST.get("base", ""),
            model=request.POST.get("model", ""),
            plan_approval="plan_approval" in request.POST,
            max_cost_usd=typed_budget(request),
            attachments=uploads_of(request, kept_attachments(earlier, kept)),
            role=request.POST.get("role", ""),
            agent=request.POST.get("agent", ""),
            plan_file=request.POST.get("plan_file", ""),
            actor=actor,
        )
    except REFUSALS as error:
        return render_refusal(request, "runs/new.html", context, error)
    if is_in_place(request):
        return HttpResponse(status=201, headers={"Location": reverse("run", args=[run.pk])})
    return redirect("run", run.pk)


def as_typed(run: Run) -> dict[str, str]:
    terms = Terms.model_validate(run.terms)
    is_agents = terms.agent is not None and terms.agent.model == run.model
    return {
        "agent": terms.agent.name if terms.agent else "",
        "plan_file": terms.plan_file,
        "repo_id": str(run.repository_id),
        "task": run.task,
        "role": run.role,
        "base": run.base,
        "model": run.model if run.model_is_chosen and not (run.is_scripted or is_agents) else "",
        "max_cost_usd": f"{run.budget.max_cost_usd.normalize():f}",
    } | ({"plan_approval": "on"} if run.plan_approval else {})


def kept_attachments(earlier: Run | None, kept: list[str]) -> list[actions.Upload]:
    rows = earlier.attachments.order_by("id") if earlier else ()
    return [actions.Upload(row.name, bytes(row.content)) for row in rows if str(row.pk) in kept]


@require_http_methods(["GET", "HEAD", "POST"])
def sample_run(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("inbox")
    return redirect("run", actions.start_sample_run(actor=actor_of(request)).pk)
