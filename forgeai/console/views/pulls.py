from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from forgeai.accounts.middleware import actor_of
from forgeai.console.pull_panel import PullPanel
from forgeai.console.views.forms import REFUSALS, render_refusal
from forgeai.console.views.runs import page_context
from runs.automation.pulls import actions
from runs.automation.pulls.deeds import Deed
from runs.core import selectors

FORMS = ("follow-up", "refresh", *(deed.value for deed in Deed))


@require_safe
def panel(request: HttpRequest, run_id: int) -> HttpResponse:
    actor = actor_of(request)
    run = selectors.get_run(actor, run_id)
    pull = PullPanel(actions.get_pull(run), run, actor)
    if request.GET.get("shown") == pull.mark:
        return HttpResponse(status=204)
    return render(request, "runs/pull.html", {"run": run, "pull": pull})


@require_http_methods(["GET", "HEAD", "POST"])
def submit(request: HttpRequest, run_id: int, form: str) -> HttpResponse:
    actor, typed = actor_of(request), request.POST
    selectors.get_run(actor, run_id)
    if request.method != "POST":
        return redirect("run", run_id)
    try:
        if form == "follow-up":
            return redirect("run", actions.ask_for_follow_up(run_id, typed.get("task", ""), actor=actor).pk)
        if form == "refresh":
            actions.refresh_pull(run_id, actor=actor)
        else:
            commit, method = typed.get("commit", ""), typed.get("method", "merge")
            actions.act_on_pull(run_id, Deed(form), commit=commit, method=method, actor=actor)
    except REFUSALS as error:
        return render_refusal(request, "runs/page.html", page_context(request, run_id), error)
    return redirect("run", run_id)
