from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import whole_number
from forgeai.console.views.forms import REFUSALS, render_refusal
from forgeai.console.views.runs import page_context
from runs.core.selectors import get_run
from runs.plans import actions


@require_http_methods(["GET", "HEAD", "POST"])
def skip_task(request: HttpRequest, run_id: int) -> HttpResponse:
    actor, typed = actor_of(request), request.POST
    get_run(actor, run_id)
    if request.method == "POST":
        try:
            line = whole_number(typed["line"], "line") if "line" in typed else None
            actions.skip_task(run_id, line=line, rest="rest" in typed, actor=actor)
        except REFUSALS as error:
            return render_refusal(request, "runs/page.html", page_context(request, run_id), error)
    return redirect("run", run_id)
