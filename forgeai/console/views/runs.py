from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import whole_number
from forgeai.api.uploads import attachment_response
from forgeai.console.run_page import FORM_MARK, RunPage
from forgeai.console.timeline import MAX_OPEN_FOLDS, timeline_after, timeline_before
from forgeai.console.views.forms import REFUSALS, is_in_place, render_refusal, typed_budget
from runs.automation.holds import override_holds
from runs.core import actions, selectors
from runs.core.errors import NotFoundError
from runs.reviews import actions as review_actions

OBJECTIONS = {"request-changes": review_actions.request_changes, "reject": actions.reject}
DECISIONS = ("approve", "approve-plan", "resume", "message", "cancel", "override-wait", *OBJECTIONS)


@require_safe
def run_page(request: HttpRequest, run_id: int) -> HttpResponse:
    try:
        return render(request, "runs/page.html", page_context(request, run_id))
    except NotFoundError:
        # The audit log and the usage pages link to a chat by its run.
        if selectors.is_own_chat(actor_of(request), run_id):
            return redirect("chat", run_id)
        raise


def page_context(request: HttpRequest, run_id: int) -> dict[str, Any]:
    actor = actor_of(request)
    # The run is read first: if it has ended by then, no event can be missed.
    run = selectors.get_run(actor, run_id)
    page, timeline = RunPage(run, actor), timeline_before(run)
    if not page.revision:
        timeline.unfold()
    return {"run": run, "page": page, "timeline": timeline}


@require_safe
def earlier(request: HttpRequest, run_id: int) -> HttpResponse:
    run = selectors.get_run(actor_of(request), run_id)
    timeline = timeline_before(run, whole_number(request.GET.get("before", "0"), "event number"))
    template = "runs/earlier.html" if request.headers.get("HX-Request") else "runs/earlier_page.html"
    return render(request, template, {"run": run, "timeline": timeline})


@require_safe
def live(request: HttpRequest, run_id: int) -> HttpResponse:
    """What has changed since the page, or the last poll, was drawn."""
    after = whole_number(request.GET.get("after", "0"), "event number")
    listed = request.GET.get("open", "").split(",")[:MAX_OPEN_FOLDS]
    open_folds = [whole_number(number, "event number") for number in listed if number]
    actor = actor_of(request)
    run = selectors.get_run(actor, run_id)
    page, timeline = RunPage(run, actor), timeline_after(run, after, open_folds)
    has_moved = request.GET.get("state") != page.state_mark
    if timeline.last == after and not has_moved:
        return HttpResponse(status=204)
    shown = request.GET.get("work", "")
    is_stale, is_kept = shown != page.work_mark, shown.startswith(FORM_MARK)
    timeline.unfold()
    context = {
        "run": run,
        "page": page,
        "timeline": timeline,
        "has_moved": has_moved,
        "replace_messages": has_moved or timeline.has_message,
        "replace_work": is_stale and not is_kept,
        "kept_work": shown if is_stale and is_kept else "",
    }
    return render(request, "runs/live.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def decide(request: HttpRequest, run_id: int, decision: str) -> HttpResponse:
    """A GET comes from reloading a refusal, or from logging in again, and only leads to the run."""
    selectors.get_run(actor_of(request), run_id)
    if request.method == "POST":
        try:
            carry_out(request, run_id, decision)
        except REFUSALS as error:
            return render_refusal(request, "runs/page.html", page_context(request, run_id), error)
        if decision == "message" and is_in_place(request):
            return HttpResponse(status=204)
    return redirect("run", run_id)


def carry_out(request: HttpRequest, run_id: int, decision: str) -> None:
    actor, typed = actor_of(request), request.POST
    comment = typed.get("comment", "")
    revision, stage = (
        whole_number(typed[name], name) if typed.get(name) else None for name in ("revision", "stage")
    )
    if decision == "approve":
        actions.approve(
            run_id,
            commit=typed.get("commit", ""),
            revision=revision,
            override_reason=typed.get("override_reason", ""),
            actor=actor,
        )
    elif decision == "approve-plan":
        actions.approve_plan(run_id, comment=comment, plan=typed.get("plan"), stage=stage, actor=actor)
    elif decision == "message":
        actions.send_message(run_id, typed.get("message", ""), actor=actor)
    elif decision == "resume":
        actions.resume(run_id, comment=comment, max_cost_usd=typed_budget(request), actor=actor)
    elif decision == "override-wait":
        numbers = [whole_number(number, "number") for number in typed.getlist("number")]
        override_holds(run_id, numbers=numbers, comment=comment, actor=actor)
    elif decision == "cancel":
        actions.cancel(run_id, comment=comment, actor=actor)
    else:
        OBJECTIONS[decision](run_id, comment=comment, revision=revision, stage=stage, actor=actor)


@require_http_methods(["GET", "HEAD", "POST"])
def answer_command(request: HttpRequest, run_id: int, command_id: int, allow: bool) -> HttpResponse:
    actor, comment = actor_of(request), request.POST.get("comment", "")
    selectors.get_run(actor, run_id)
    if request.method == "POST":
        try:
            actions.answer_command(run_id, command_id, allow=allow, comment=comment, actor=actor)
        except REFUSALS as error:
            context = page_context(request, run_id) | {"answered": command_id}
            return render_refusal(request, "runs/page.html", context, error)
    return redirect("run", run_id)


@require_http_methods(["GET", "HEAD", "POST"])
def answer_question(request: HttpRequest, run_id: int, question_id: int) -> HttpResponse:
    actor = actor_of(request)
    selectors.get_run(actor, run_id)
    if request.method == "POST":
        try:
            actions.answer_question(run_id, question_id, request.POST.get("answer", ""), actor=actor)
        except REFUSALS as error:
            context = page_context(request, run_id) | {"answered": question_id}
            return render_refusal(request, "runs/page.html", context, error)
    return redirect("run", run_id)


@require_safe
def attachment(request: HttpRequest, run_id: int, attachment_id: int) -> HttpResponse:
    return attachment_response(selectors.get_attachment(actor_of(request), run_id, attachment_id))
