from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import whole_number
from forgeai.console.diffs import show_file
from forgeai.console.patches import parse_patch
from forgeai.console.run_page import FORM_MARK, RunPage
from forgeai.console.timeline import timeline_after
from forgeai.console.views.forms import REFUSALS, render_refusal, typed_budget
from runs.core import actions, selectors
from runs.core.models import Revision

COMMENT_ACTIONS = {
    "approve-plan": actions.approve_plan,
    "request-changes": actions.request_changes,
    "reject": actions.reject,
    "cancel": actions.cancel,
}
DECISIONS = ("approve", "resume", *COMMENT_ACTIONS)


@require_safe
def run_page(request: HttpRequest, run_id: int) -> HttpResponse:
    return render(request, "runs/page.html", page_context(request, run_id))


def page_context(request: HttpRequest, run_id: int, after: int = 0) -> dict[str, Any]:
    actor = actor_of(request)
    # The run is read first: if it has ended by then, no event can be missed.
    run = selectors.get_run(actor, run_id)
    return {"run": run, "page": RunPage(run, actor), "timeline": timeline_after(run, after)}


@require_safe
def live(request: HttpRequest, run_id: int) -> HttpResponse:
    """What has changed since the page, or the last poll, was drawn."""
    after = whole_number(request.GET.get("after", "0"), "event number")
    context = page_context(request, run_id, after)
    page: RunPage = context["page"]
    has_moved = request.GET.get("state") != page.state_mark
    if context["timeline"].last == after and not has_moved:
        return HttpResponse(status=204)
    shown = request.GET.get("work", "")
    is_stale, is_kept = shown != page.work_mark, shown.startswith(FORM_MARK)
    context |= {
        "has_moved": has_moved,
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
    return redirect("run", run_id)


def carry_out(request: HttpRequest, run_id: int, decision: str) -> None:
    actor, typed = actor_of(request), request.POST
    comment = typed.get("comment", "")
    if decision == "approve":
        revision = typed.get("revision")
        actions.approve(
            run_id,
            commit=typed.get("commit", ""),
            revision=whole_number(revision, "revision") if revision else None,
            override_reason=typed.get("override_reason", ""),
            actor=actor,
        )
    elif decision == "resume":
        actions.resume(run_id, comment=comment, max_cost_usd=typed_budget(request), actor=actor)
    else:
        COMMENT_ACTIONS[decision](run_id, comment=comment, actor=actor)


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


@require_safe
def patch(request: HttpRequest, run_id: int, number: int) -> HttpResponse:
    revision = numbered_revision(request, run_id, number)
    saved_as = f'attachment; filename="run-{run_id}-revision-{number}.patch"'
    return HttpResponse(
        bytes(revision.diff),
        content_type="text/plain; charset=utf-8",
        headers={"Content-Disposition": saved_as},
    )


@require_safe
def file_lines(request: HttpRequest, run_id: int, number: int, file_number: int) -> HttpResponse:
    """The lines of one file that the review had no room for."""
    revision = numbered_revision(request, run_id, number)
    files = parse_patch(bytes(revision.diff))
    start = whole_number(request.GET.get("start", "0"), "line")
    if not 1 <= file_number <= len(files) or start > files[file_number - 1].line_count:
        raise Http404
    shown = show_file(files[file_number - 1], file_number, start=start)
    template = "review/rows.html" if request.headers.get("HX-Request") else "review/file_page.html"
    return render(request, template, {"run": revision.run, "revision": revision, "file": shown})


def numbered_revision(request: HttpRequest, run_id: int, number: int) -> Revision:
    return get_object_or_404(selectors.get_run(actor_of(request), run_id).revisions, number=number)
