"""The worker's side of the file browser. It shows what an agent may read, and nothing else."""

import hashlib
import os
from typing import Any

from django.core.cache.backends.locmem import LocMemCache

from policy import Access, UserError, printable_path
from runs.chat.browsing.places import MAX_ENTRIES, MAX_FILE_BYTES, MAX_LINES, MAX_MATCHES, Entry, Kind, Place
from runs.core.models import Run
from runs.options import current_options
from runs.pipeline import services
from runs.pipeline.shared_fetches import fetch_together
from runs.pipeline.stored_edits import rebuild_tree
from runs.repos.models import Repository
from sandbox.workspace import SUBMODULE_MODE, SYMLINK_MODE, GitStore, TreeEntry, default_branch
from sandbox.workspace.text import decode, split_lines
from sandbox.workspace.view import TreeView

KINDS: dict[str, Kind] = {SYMLINK_MODE: "symlink", SUBMODULE_MODE: "submodule"}
# So that a walk through the folders does not ask the forge at each click.
heads = LocMemCache("browsed-heads", {"TIMEOUT": 20})


def answer(
    repository_id: int, branch: str, path: str, first_line: int, find: str, run_id: int | None = None
) -> dict[str, Any]:
    repository = Repository.objects.get(pk=repository_id)
    store = services.store_for(repository)
    run = Run.objects.filter(pk=run_id or 0).exclude(base_commit="").first()
    if run:
        branch, commit, tree = run.base, run.base_commit, tree_of_run(run, store)
    else:
        branch, commit = head_of(repository, store, branch)
        tree = store.tree_of(commit)
    view = TreeView(store.listing(tree), repository.policy)
    path = view.resolve(path, Access.READ)
    place = Place(path=printable_path(path), kind="folder", branch=branch, commit=commit)
    if file := view.readable.get(path):
        read_into(place, store, file, first_line)
    else:
        list_into(place, view, path, find)
    return place.model_dump()


def head_of(repository: Repository, store: GitStore, branch: str) -> tuple[str, str]:
    key = hashlib.sha256(os.fsencode(f"{store.path}:{branch}")).hexdigest()
    head: tuple[str, str] | None = heads.get(key)
    if head is None:
        remote = services.forge_for(repository).remote()
        name = branch or default_branch(remote)
        head = name, fetch_together((store.path, name), lambda: store.fetch(remote, name))
        heads.set(key, head)
    return head


def tree_of_run(run: Run, store: GitStore) -> str:
    if not store.has_commit(run.base_commit):
        remote = services.forge_for(run.repository).remote()
        store.fetch_commit(remote, run.base_commit, run.continued_branch or run.base)
    while True:
        try:
            return rebuild_tree(run, store, store.tree_of(run.base_commit))
        except RuntimeError:
            # No lease is held here, so an edit may have come between reading the run and reading its files.
            read = run.tree
            run.refresh_from_db(fields=["tree"])
            if run.tree == read:
                raise


def entry_of(file: TreeEntry) -> Entry:
    return Entry(path=printable_path(file.path), kind=KINDS.get(file.mode, "file"), size=file.size)


def list_into(place: Place, view: TreeView, folder: str, find: str) -> None:
    prefix = f"{folder}/" if folder else ""
    below = [path for path in view.readable if path.startswith(prefix)]
    if folder and not below:
        raise UserError(f"There is no file or folder {place.path} on {place.branch}.")
    if find:
        words = find.casefold().split()
        found = [path for path in below if all(word in path.casefold() for word in words)]
        found.sort(key=lambda path: (words[-1] not in path.rpartition("/")[2].casefold(), len(path), path))
        paths, most = found, MAX_MATCHES
    else:
        children = {prefix + path.removeprefix(prefix).partition("/")[0] for path in below}
        paths = sorted(children, key=lambda path: (path in view.readable, path.casefold(), path))
        most = MAX_ENTRIES
    place.entries = [
        entry_of(view.readable[path])
        if path in view.readable
        else Entry(path=printable_path(path), kind="folder")
        for path in paths[:most]
    ]
    place.entries_left = len(paths[most:])


def read_into(place: Place, store: GitStore, file: TreeEntry, first_line: int) -> None:
    place.kind, place.size = entry_of(file).kind, file.size
    if place.kind != "file":
        return
    if file.size > MAX_FILE_BYTES:
        place.kind = "too_large"
    elif (decoded := decode(store.read_blob(file.blob))) is None:
        place.kind = "binary"
    else:
        # Whole, since a part that starts inside a key could not be recognised.
        lines = split_lines(current_options().redactor.redact(decoded.text))
        if first_line > max(len(lines), 1):
            raise UserError(f"{place.path} ends at line {len(lines):,}.")
        place.first_line, place.total_lines = first_line, len(lines)
        place.lines = lines[first_line - 1 :][:MAX_LINES]
