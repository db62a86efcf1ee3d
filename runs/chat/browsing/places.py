"""What the file browser shows: a folder, a file or the matches of a name. A worker answers."""

from typing import Literal

from pydantic import BaseModel

from policy import UserError, normalize_path
from runs.audit.actors import Actor, Role
from runs.core.jobs import ask_worker
from runs.core.models import Run
from runs.core.permissions import require_role
from runs.repos.models import Repository
from sandbox.workspace import check_branch_name

JOB = "browse"
MAX_FILE_BYTES = 2_000_000
MAX_LINES = 3_000
MAX_ENTRIES = 2_000
MAX_MATCHES = 100
MAX_FIND_CHARS = 200

Kind = Literal["folder", "file", "binary", "too_large", "symlink", "submodule"]


class Entry(BaseModel):
    path: str
    # Only reading a file tells that it is binary or too large.
    kind: Kind
    size: int | None = None

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Place(Entry):
    branch: str
    commit: str
    entries: list[Entry] = []
    entries_left: int = 0
    lines: list[str] = []
    first_line: int = 1
    total_lines: int = 0

    @property
    def last_line(self) -> int:
        return self.first_line + len(self.lines) - 1


def browse(
    source: Repository | Run,
    path: str = "",
    *,
    actor: Actor,
    branch: str = "",
    first_line: int = 1,
    find: str = "",
) -> Place:
    """In a repository's branch, or in a run's tree with its edits. `source` comes from a selector."""
    require_role(actor, Role.OPERATOR, "read a repository's files")
    if branch:
        check_branch_name(branch)
    if first_line < 1:
        raise UserError("Lines are counted from 1.")
    if len(find) > MAX_FIND_CHARS or not find.isprintable():
        raise UserError(f"Look for a name of at most {MAX_FIND_CHARS} printable characters.")
    question = {"path": normalize_path(path), "first_line": first_line, "find": find.strip()}
    if isinstance(source, Run):
        where = {"repository_id": source.repository_id, "branch": source.base, "run_id": source.pk}
    else:
        where = {"repository_id": source.pk, "branch": branch}
    return Place.model_validate(ask_worker(JOB, **where, **question))
