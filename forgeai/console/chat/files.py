"""The file browser's panel, which chat-files.js loads."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import whole_number
from forgeai.console.chat.code import source_lines
from forgeai.console.review.colouring import colouring_deadline
from runs.chat.browsing.places import MAX_LINES, browse
from runs.chat.selectors import get_chat
from runs.core.models import Run
from runs.core.selectors import get_repository
from runs.repos.models import Repository


@require_safe
def of_repository(request: HttpRequest, repository_id: int) -> HttpResponse:
    repository = get_repository(actor_of(request), repository_id)
    return panel(request, repository, repository.name)


@require_safe
def of_chat(request: HttpRequest, chat_id: int) -> HttpResponse:
    run = get_chat(actor_of(request), chat_id).run
    return panel(request, run, run.repository.name)


def panel(request: HttpRequest, source: Repository | Run, root: str) -> HttpResponse:
    line, find = max(whole_number(request.GET.get("line", "1"), "line"), 1), request.GET.get("find", "")
    place = browse(
        source,
        request.GET.get("path", ""),
        branch=request.GET.get("branch", ""),
        first_line=line - (line - 1) % MAX_LINES,
        find=find,
        actor=actor_of(request),
    )
    names = place.path.split("/") if place.path else []
    crumbs = [(name, "/".join(names[:depth])) for depth, name in enumerate([root.rpartition("/")[2], *names])]
    context = {
        "place": place,
        "find": find,
        "crumbs": crumbs,
        "lines": source_lines(place, colouring_deadline()),
        "earlier": max(place.first_line - MAX_LINES, 0),
        "later": place.last_line + 1 if place.last_line < place.total_lines else 0,
    }
    return render(request, "chat/place.html", context)
