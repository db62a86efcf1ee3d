"""A repository's agent files for an admin: what the default branch holds, beside what was accepted."""

from dataclasses import dataclass, replace
from difflib import unified_diff
from typing import Literal

from runs.audit.actors import Actor, Role
from runs.core.hidden_text import hidden_in
from runs.core.jobs import ask_worker
from runs.core.permissions import require_role
from runs.core.selectors import get_repository
from runs.custom_agents.files import AgentFile, broken_file, read_agent
from runs.custom_agents.installed import without_twins
from runs.custom_agents.models import Acceptance
from runs.custom_agents.selectors import Choice, installed_choices, narrowed
from runs.repos.models import Repository
from sandbox.workspace.text import decode, showable

JOB = "read_agent_files"

FileStatus = Literal["new", "changed", "accepted", "broken", "gone"]


@dataclass(frozen=True)
class FileReview:
    file: AgentFile
    # None: the branch no longer holds the file, or it cannot be shown.
    content: bytes | None
    accepted: Acceptance | None
    # The built-in or installation's agent of that name.
    replaces: Choice | None
    is_gone: bool = False

    @property
    def choice(self) -> Choice:
        return narrowed(self.file, self.replaces)

    @property
    def status(self) -> FileStatus:
        if self.is_gone:
            return "gone"
        if self.choice.problem:
            return "broken"
        if self.accepted is None:
            return "new"
        is_same = (self.accepted.path, bytes(self.accepted.content)) == (self.file.path, self.content)
        return "accepted" if is_same else "changed"

    @property
    def text(self) -> str:
        return text_of(self.content or b"")

    @property
    def has_hidden_characters(self) -> bool:
        return bool(hidden_in(self.text))

    @property
    def changes(self) -> list[str]:
        """The lines of a diff from the accepted text."""
        if self.accepted is None or self.content is None:
            return []
        before = text_of(bytes(self.accepted.content))
        return list(unified_diff(before.split("\n"), self.text.split("\n"), lineterm=""))[2:]


def text_of(content: bytes) -> str:
    file = decode(content)
    return showable(file.text) if file else ""


def review_files(actor: Actor, repository_id: int) -> list[FileReview]:
    """Asks a worker, which fetches the default branch."""
    repository = get_repository(actor, repository_id)
    require_role(actor, Role.ADMIN, "read a repository's agent files")
    found = ask_worker(JOB, repository_id=repository.pk)["files"]
    contents = {each["path"]: bytes(each["content"]) for each in found if not each["problem"]}
    files = without_twins(
        broken_file(each["path"], each["problem"])
        if each["problem"]
        else read_agent(each["path"], contents[each["path"]])
        for each in found
    )
    accepted, installed = acceptances_on(repository), installed_choices()
    reviews = [
        FileReview(file, contents.get(file.path), accepted.get(file.name), installed.get(file.name))
        for file in files
    ]
    names = {file.name for file in files}
    gone = [review for review in accepted_files(repository) if review.file.name not in names]
    return [*reviews, *(replace(review, content=None, is_gone=True) for review in gone)]


def accepted_files(repository: Repository) -> list[FileReview]:
    """Needs no worker, so that an admin can always revoke."""
    return [
        FileReview(read_agent(row.path, bytes(row.content)), bytes(row.content), row, None)
        for row in acceptances_on(repository).values()
    ]


def acceptances_on(repository: Repository) -> dict[str, Acceptance]:
    return {row.name: row for row in Acceptance.objects.filter(repository=repository).order_by("name")}
