"""The worker's answer to a person's search."""

from contextlib import suppress
from typing import Any

from policy import UserError
from runs.pipeline import services
from runs.repos.models import Repository
from runs.search.models import Index
from runs.search.searching import search_tree
from sandbox.workspace import GitStore, default_branch


def answer_search(repository_id: int, query: str, limit: int) -> dict[str, Any]:
    repository = Repository.objects.get(pk=repository_id)
    store = services.store_for(repository)
    commit = commit_to_search(repository, store)
    results = search_tree(repository_id, store, store.tree_of(commit), query, limit)
    return results.model_dump() | {"commit": commit}


def commit_to_search(repository: Repository, store: GitStore) -> str:
    """The one last synced, which this worker's disk may never have seen; or else the newest."""
    synced = Index.objects.filter(repository=repository).values_list("commit", flat=True).first() or ""
    if store.has_commit(synced):
        return synced
    remote = services.forge_for(repository).remote()
    branch = default_branch(remote)
    if synced:
        with suppress(UserError):
            store.fetch_commit(remote, synced, branch)
            return synced
    return store.fetch(remote, branch)
