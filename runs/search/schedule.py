"""Says which indexes a worker should look at. It needs the database alone."""

import json
from datetime import timedelta
from hashlib import sha256

from django.utils import timezone

from runs.options import current_options
from runs.repos.models import Repository
from runs.search.actions import syncs_by_itself
from runs.search.models import Index

NEEDED = ("automation", "hidden_paths", "fixtures", "search_index__rules", "search_index__checked_at")


def plan_syncs() -> None:
    resting = Repository.objects.filter(search_index__due_at=None).select_related("search_index")
    for repository in list(resting.only(*NEEDED)):
        index: Index | None = getattr(repository, "search_index", None)
        # Switched off or not, an index must lose what has been hidden since.
        rules_changed = index and index.rules not in ("", rules_of(repository))
        if rules_changed or ((index is None or is_stale(index)) and syncs_by_itself(repository)):
            Index.objects.get_or_create(repository=repository)
            Index.objects.filter(repository=repository, due_at=None).update(due_at=timezone.now())


def is_stale(index: Index) -> bool:
    long_ago = timezone.now() - timedelta(seconds=current_options().search_sync_seconds)
    return index.checked_at is None or index.checked_at <= long_ago


def rules_of(repository: Repository) -> str:
    return sha256(json.dumps([repository.hidden_paths, repository.fixtures]).encode()).hexdigest()
