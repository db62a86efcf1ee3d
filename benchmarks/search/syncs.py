"""Syncs a project as a worker does, and times that with nothing, one file and every file new."""

import time
from pathlib import Path

from runs.audit.actors import Actor, Role
from runs.repos.models import Repository
from runs.search import actions
from runs.search.embedding import Embedder
from runs.search.model_source import model_source
from runs.search.syncing import sync_indexes
from sandbox.workspace import FILE_MODE, FileEdit, GitStore
from sandbox.workspace.history import set_branch
from sandbox.workspace.seeding import seed_repository

ADMIN = Actor(name="benchmark", via="cli", role=Role.ADMIN)


def ready_model() -> Embedder:
    source = model_source()
    source.current()
    if source.download:
        source.download.join()
    embedder, why_none = source.current()
    if embedder is None:
        raise SystemExit(why_none)
    return embedder


def connect(folder: Path, name: str, files: dict[str, bytes]) -> Repository:
    path = folder / f"{name}.git"
    seed_repository(path, files, branch="main", message=f"Add {name}\n")
    return Repository.objects.get_or_create(kind="local", source=str(path), name=name)[0]


def timed_sync(repository: Repository) -> tuple[float, int]:
    """Its seconds, and the files that it read."""
    actions.request_sync(repository.pk, actor=ADMIN)
    began = time.perf_counter()
    sync_indexes()
    seconds, index = time.perf_counter() - began, actions.index_of(repository)
    if index.state != "ready" or index.notice:
        raise SystemExit(f"The sync is {index.state}. {index.error} {index.notice}")
    return seconds, index.new_files


def describe_costs(repository: Repository) -> str:
    costs = {"first sync": timed_sync(repository), "nothing changed": timed_sync(repository)}
    origin = GitStore(Path(repository.source))
    index = actions.index_of(repository)
    tree = origin.tree_of(index.commit)
    sources = [entry for path, entry in origin.entries(tree).items() if path.endswith((".py", ".h"))]
    median = sorted(sources, key=lambda entry: entry.size)[len(sources) // 2]
    edit = FileEdit(median.path, FILE_MODE, origin.read_blob(median.blob) + b"\n")
    author = {"name": "benchmark", "email": "benchmark@example.com"}
    changed = origin.commit(origin.apply(tree, [edit]), index.commit, "Change a file", timestamp=0, **author)
    set_branch(origin, "main", changed)
    costs["one file of median size changed"] = timed_sync(repository)
    set_branch(origin, "main", index.commit)
    timed_sync(repository)
    lines = [
        f"  {what}: {seconds:.2f} s, {seconds / costs['first sync'][0]:.3f} of the first; files read: {read}"
        for what, (seconds, read) in costs.items()
    ]
    return "\n".join([f"\n{repository.name}: {index.files} files, {index.passages} passages", *lines])
