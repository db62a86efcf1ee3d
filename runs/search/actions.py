"""What people do with search: the console, the API and the command line all come here."""

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from policy import UserError
from runs.audit import log as audit
from runs.audit.actors import Actor, Role
from runs.core.actions.inputs import checked_text
from runs.core.jobs import ask_worker
from runs.core.permissions import require_role
from runs.core.selectors import get_repository
from runs.core.typed_text import redact_typed
from runs.options import current_options
from runs.repos.automation.search import Search
from runs.repos.models import Repository
from runs.search.models import Index
from runs.search.results import MAX_QUERY_CHARS, MOST_HITS, Results

SEARCH_JOB = "search"
USUAL_HITS = 10
# Results quote any readable file, which a viewer cannot otherwise see.
SEARCHER = Role.OPERATOR


def search(repository_id: int, query: str, limit: int = USUAL_HITS, *, actor: Actor) -> Results:
    get_repository(actor, repository_id)
    require_role(actor, SEARCHER, "search a repository's code")
    query = redact_typed(checked_text(query, "query", MAX_QUERY_CHARS, required=True))
    if not 1 <= limit <= MOST_HITS:
        raise UserError(f"limit must be from 1 to {MOST_HITS}.")
    return Results(**ask_worker(SEARCH_JOB, repository_id=repository_id, query=query, limit=limit))


@transaction.atomic
def request_sync(repository_id: int, *, actor: Actor) -> Index:
    repository = get_repository(actor, repository_id)
    require_role(actor, SEARCHER, "sync a repository's search index")
    index, _ = Index.objects.get_or_create(repository=repository)
    Index.objects.filter(pk=index.pk).update(requested=F("requested") + 1, due_at=timezone.now())
    audit.record("search.sync_requested", actor=actor, target=repository.name, repository_id=repository.pk)
    return index_of(repository)


def index_of(repository: Repository) -> Index:
    """Unsaved, where there is none yet."""
    return Index.objects.filter(repository=repository).first() or Index(repository=repository)


def syncs_by_itself(repository: Repository) -> bool:
    return bool(current_options().search_sync_seconds) and Search.of(repository).automatic
