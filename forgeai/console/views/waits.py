"""What waits for what in a repository."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import page_of
from runs.automation.waits import overview
from runs.core import selectors


@require_safe
def waits(request: HttpRequest, repository_id: int) -> HttpResponse:
    repository = selectors.get_repository(actor_of(request), repository_id)
    page = page_of(overview.blocked_runs(repository), request.GET.get("cursor"))
    context = {
        "repository": repository,
        "page": page,
        "waiting": overview.with_their_waits(repository, page.rows),
        "problem": overview.problem_in_looking(repository),
    }
    return render(request, "waits/page.html", context)
