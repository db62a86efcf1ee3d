"""Reads a repository's notes. Whoever can see the repository can read them."""

import re

from django.db.models import Q, QuerySet

from runs.automation.models.memory import Note
from runs.core.states import State
from runs.repos.models import Repository

MAX_NOTE = 2_000
# A change that ends with nothing to publish keeps no revision.
PUBLISHED = Q(run__state=State.COMPLETED, run__revision__isnull=False)


def all_notes() -> QuerySet[Note]:
    return Note.objects.filter(Q(is_pending=False) | PUBLISHED)


def notes_of(repository: Repository) -> QuerySet[Note]:
    return all_notes().filter(repository=repository)


def as_markdown(repository: Repository) -> str:
    """Each in a code block, so that a preview of the file loads and hides nothing."""
    parts = [f"# Memory of {repository.name}"]
    for note in notes_of(repository).order_by("at", "pk"):
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", note.text))])
        parts.append(f"## {note.origin}, {note.at:%Y-%m-%d}\n\n{fence}text\n{note.text}\n{fence}")
    return "\n\n".join(parts) + "\n"
