from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import whole_number
from forgeai.console.run_page import RunPage
from forgeai.console.views.forms import REFUSALS, render_refusal
from forgeai.console.views.runs import page_context
from policy import UserError
from runs.audit.actors import Actor
from runs.automation.proposals import actions
from runs.core.selectors import get_run


@require_http_methods(["GET", "HEAD", "POST"])
def proposals(request: HttpRequest, run_id: int) -> HttpResponse:
    """A GET from the card itself gives the card again, if it has changed."""
    actor = actor_of(request)
    run = get_run(actor, run_id)
    if request.method == "POST":
        try:
            ids = [whole_number(each, "proposal") for each in request.POST.getlist("id")]
            decide(run_id, ids, request.POST.get("decision", ""), actor)
        except REFUSALS as error:
            return render_refusal(request, "runs/page.html", page_context(request, run_id), error)
    elif "shown" in request.GET:
        page = RunPage(run, actor)
        if request.GET["shown"] == page.proposals.mark:
            return HttpResponse(status=204)
        return render(request, "proposals/card.html", {"run": run, "page": page})
    return redirect("run", run_id)


def decide(run_id: int, ids: list[int], decision: str, actor: Actor) -> None:
    if decision == "decline":
        actions.decline(run_id, ids, actor=actor)
    elif decision in ("accept", "start"):
        actions.accept(run_id, ids, start=decision == "start", actor=actor)
    else:
        raise UserError("Accept or decline a proposal with one of its buttons.")
