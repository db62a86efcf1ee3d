"""The worker's answer to an admin who wants to read a repository's agent files."""

from typing import Any

from policy import UserError, printable_path
from runs.custom_agents.files import MAX_FILES
from runs.custom_agents.resolving import FOLDER, agent_paths, content_at, file_of
from runs.custom_agents.reviewing import text_of
from runs.options import current_options
from runs.pipeline import services
from runs.repos.models import Repository
from sandbox.workspace import Snapshot, default_branch


def read_agent_files(repository_id: int) -> dict[str, Any]:
    repository = Repository.objects.get(pk=repository_id)
    remote, store = services.forge_for(repository).remote(), services.store_for(repository)
    snapshot = store.snapshot(store.tree_of(store.fetch(remote, default_branch(remote))), repository.policy)
    if len(paths := agent_paths(snapshot)) > MAX_FILES:
        raise UserError(f"{FOLDER} holds {len(paths):,} files; the limit is {MAX_FILES}. Remove some.")
    return {"files": [described(snapshot, path) for path in paths]}


def described(snapshot: Snapshot, path: str) -> dict[str, Any]:
    content, problem = content_at(snapshot, path), ""
    if content is None:
        problem = file_of(path, None).problem
    elif printable_path(path) != path:
        problem = "Its name holds a control character. Rename it."
    elif current_options().redactor.redact(text := text_of(content)) != text or not text:
        problem = "It is empty, is not text, or holds what looks like a secret, which no page may show."
    # As numbers: a job's answer is JSON, and its strings are redacted, but these bytes must arrive exactly.
    return {
        "path": printable_path(path),
        "problem": problem,
        "content": [] if problem else list(content or b""),
    }
