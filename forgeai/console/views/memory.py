from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import page_of, whole_number
from forgeai.console.views.forms import REFUSALS, render_refusal
from runs.automation.memory import actions
from runs.automation.memory.notes import MAX_NOTE, notes_of
from runs.core.selectors import get_repository
from runs.repos.automation.memory import Memory


@require_http_methods(["GET", "HEAD", "POST"])
def memory(request: HttpRequest, repository_id: int) -> HttpResponse:
    actor = actor_of(request)
    repository = get_repository(actor, repository_id)
    context = {
        "repository": repository,
        "page": page_of(notes_of(repository), request.GET.get("cursor")),
        "is_on": Memory.of(repository).enabled,
        "may_edit": actor.is_at_least(actions.EDITOR),
        "max_note": MAX_NOTE,
    }
    if request.method != "POST":
        return render(request, "memory/page.html", context)
    try:
        change(request, repository_id)
    except REFUSALS as error:
        return render_refusal(request, "memory/page.html", context, error)
    return redirect("memory", repository_id)


def change(request: HttpRequest, repository_id: int) -> None:
    actor, typed = actor_of(request), request.POST
    if "note" not in typed:
        actions.add_note(repository_id, typed.get("text", ""), actor=actor)
        return
    note_id, version = (whole_number(typed.get(name, ""), name) for name in ("note", "version"))
    if "delete" in typed:
        actions.delete_note(repository_id, note_id, version=version, actor=actor)
    else:
        actions.edit_note(repository_id, note_id, typed.get("text", ""), version=version, actor=actor)
