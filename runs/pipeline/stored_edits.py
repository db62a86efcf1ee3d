"""A run's edits as rows, from which any worker can make its tree again."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from runs.core.models import ChangedFile, Run
from runs.statements import Prepared, insert, update
from sandbox.workspace import FILE_MODE, FileEdit, GitStore


@Prepared
def id_of_change(run_id: int, path: str) -> "QuerySet[ChangedFile, tuple[Any]]":
    return ChangedFile.objects.filter(run=run_id, path=path).values_list("pk")


def save_edits(run: Run, edits: Iterable[FileEdit], tree: str) -> None:
    """`tree` is what the edits lead to. The caller holds the run's lock."""
    for edit in edits:
        row = ChangedFile(run_id=run.pk, path=edit.path, mode=edit.mode, content=edit.content)
        [(row.pk,)] = id_of_change(run.pk, edit.path) or [(None,)]
        (update if row.pk else insert)(row)
    run.tree = tree
    update(run, "tree")


def edits_between(store: GitStore, old_tree: str, new_tree: str) -> list[FileEdit]:
    return [
        FileEdit(change.path, change.new.mode, store.read_blob(change.new.blob))
        if change.new
        else FileEdit(change.path, FILE_MODE, None)
        for change in store.changes(old_tree, new_tree)
    ]


def rebuild_tree(run: Run, store: GitStore, base_tree: str) -> str:
    if run.tree == base_tree:
        return base_tree
    in_base = store.entries(base_tree)
    edits = [
        FileEdit(row.path, row.mode, None if row.content is None else bytes(row.content))
        for row in ChangedFile.objects.filter(run=run)
        if row.content is not None or row.path in in_base
    ]
    # Deletions first: a file may have given way to a folder of the same name.
    tree = store.apply(base_tree, sorted(edits, key=lambda edit: edit.content is not None))
    if tree != run.tree:
        raise RuntimeError(f"The stored edits give tree {tree}, not {run.tree}.")
    return tree
