from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_http_methods, require_safe

from forgeai.accounts.middleware import actor_of
from forgeai.console.review.colouring import colouring_deadline, lexer_for
from forgeai.console.review.hunks import hunk_markup
from forgeai.console.views.forms import REFUSALS, render_refusal
from runs.core.permissions import require_role
from runs.core.selectors import get_repository
from runs.search import actions
from runs.search.models import Index
from runs.search.results import MAX_QUERY_CHARS, Hit

TONES = {"ready": "good", "failed": "bad", "queued": "busy", "syncing": "busy"}


@require_safe
def search(request: HttpRequest, repository_id: int) -> HttpResponse:
    actor, context = actor_of(request), index_context(request, repository_id)
    require_role(actor, actions.SEARCHER, "search a repository's code")
    if context["query"].strip():
        try:
            results = actions.search(repository_id, context["query"], actor=actor)
        except REFUSALS as error:
            return render_refusal(request, "search/page.html", context, error)
        deadline = colouring_deadline()
        context |= {"results": results, "hits": [(hit, lines_of(hit, deadline)) for hit in results.items]}
    return render(request, "search/page.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: HttpRequest, repository_id: int) -> HttpResponse:
    if request.method != "POST":
        return render(request, "search/index.html", index_context(request, repository_id))
    actions.request_sync(repository_id, actor=actor_of(request))
    query = request.GET.get("q", "")[:MAX_QUERY_CHARS]
    return redirect(reverse("search", args=[repository_id]) + (query and f"?{urlencode({'q': query})}"))


def index_context(request: HttpRequest, repository_id: int) -> dict[str, Any]:
    repository = get_repository(actor_of(request), repository_id)
    found = actions.index_of(repository)
    return {
        "repository": repository,
        "index": found,
        "state": Index.State(found.state).label,
        "tone": TONES.get(found.state, "plain"),
        "is_automatic": actions.syncs_by_itself(repository),
        "query": request.GET.get("q", ""),
        "max_query": MAX_QUERY_CHARS,
    }


def lines_of(hit: Hit, deadline: float) -> list[tuple[int, str]]:
    texts = hit.text.split("\n")
    codes = hunk_markup(texts, ["context"] * len(texts), lexer_for(hit.path), deadline)
    return list(enumerate(map(mark_safe, codes), hit.start_line))
