"""What people do to a repository's notes. The audit log gets no note's text, so a deletion removes it."""

from django.db import transaction
from django.utils import timezone

from runs.audit import log as audit
from runs.audit.actors import Actor, Role
from runs.automation.memory.notes import MAX_NOTE, notes_of
from runs.automation.models.memory import Note
from runs.core.actions.inputs import checked_text
from runs.core.errors import ConflictError, NotFoundError
from runs.core.permissions import require_role
from runs.core.selectors import get_repository
from runs.core.typed_text import redact_typed
from runs.repos.models import Repository

MOST_BY_PEOPLE = 200
# A note reaches everybody's runs.
EDITOR = Role.APPROVER


@transaction.atomic
def add_note(repository_id: int, text: str, *, actor: Actor) -> Note:
    repository = lock_to_edit(repository_id, actor)
    text = checked_note(text)
    if repository.notes.exclude(author="").count() >= MOST_BY_PEOPLE:
        raise ConflictError(f"People have written {MOST_BY_PEOPLE} notes, which is the limit. Delete some.")
    note = repository.notes.create(text=text, author=actor.name)
    record("note.added", note, actor)
    return note


@transaction.atomic
def edit_note(
    repository_id: int, note_id: int, text: str, *, version: int | None = None, actor: Actor
) -> Note:
    """With the `version` that was read, a later one is refused."""
    note = note_as_read(lock_to_edit(repository_id, actor), note_id, version)
    note.text, note.author, note.at = checked_note(text), actor.name, timezone.now()
    note.version += 1
    note.save()
    record("note.edited", note, actor)
    return note


@transaction.atomic
def delete_note(repository_id: int, note_id: int, *, version: int | None = None, actor: Actor) -> None:
    note = note_as_read(lock_to_edit(repository_id, actor), note_id, version)
    record("note.deleted", note, actor)
    note.delete()


def lock_notes(repository_id: int) -> Repository:
    """People and compactions take turns here."""
    return Repository.objects.select_for_update(no_key=True).get(pk=repository_id)


def lock_to_edit(repository_id: int, actor: Actor) -> Repository:
    get_repository(actor, repository_id)
    require_role(actor, EDITOR, "change a repository's memory")
    return lock_notes(repository_id)


def note_as_read(repository: Repository, note_id: int, version: int | None) -> Note:
    if (note := notes_of(repository).filter(pk=note_id).first()) is None:
        raise NotFoundError(f"There is no note {note_id} here. It may have been deleted or compacted since.")
    if version not in (None, note.version):
        raise ConflictError(f"{note.author} has edited that note since you read it. Read it again.")
    return note


def checked_note(text: str) -> str:
    return redact_typed(checked_text(text.replace("\r\n", "\n"), "note", MAX_NOTE, required=True))


def record(action: str, note: Note, actor: Actor) -> None:
    detail = {"repository_id": note.repository_id, "note": note.pk, "version": note.version}
    audit.record(action, actor=actor, target=note.repository.name, run_id=None, **detail)
