"""Takes a note of a run that is being published, and gives the notes to later runs."""

from policy import Role
from runs.agent.prompting import render
from runs.automation.memory.notes import notes_of
from runs.automation.models.memory import Note
from runs.core.models import Run
from runs.pipeline.briefing import room_for
from runs.pipeline.context import RunContext
from runs.repos.automation.memory import Memory

SUMMARY_CHARS = 600
FILES_NAMED, FILES_CHARS = 8, 400
SHARE, MOST_CHARS = 0.05, 8_000


def take_note(context: RunContext) -> bool:
    """A gate that holds nothing up. The note is made only of what the approver was shown."""
    revision = context.run.revision
    if revision is None or not Memory.of(context.repository).enabled:
        return False
    redact = context.redactor.redact
    paths = list(context.run.changed_files.order_by("path").values_list("path", flat=True))
    more = f" and {len(paths) - FILES_NAMED} more" if len(paths) > FILES_NAMED else ""
    lines = [
        redact(revision.title),
        cut(" ".join(redact(revision.editable_text.removeprefix(revision.title)).split()), SUMMARY_CHARS),
        f"Files: {cut(redact(', '.join(paths[:FILES_NAMED])), FILES_CHARS)}{more}",
    ]
    with context.writing() as run:
        fields = {"text": "\n".join(filter(None, lines)), "is_pending": True}
        Note.objects.update_or_create(repository=context.repository, run=run, defaults=fields)
    return False


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "\N{HORIZONTAL ELLIPSIS}"


def recall(context: RunContext, role: Role) -> str:
    """Whole notes as far as they fit: people's first, then the summary, then the newest."""
    if (
        context.run.kind not in (Run.Kind.CHANGE, Run.Kind.ANSWER, Run.Kind.CHAT)
        or not Memory.of(context.repository).enabled
    ):
        return ""
    notes = notes_of(context.repository).order_by("-is_summary", "-at", "-pk")
    room, shown = room_for(context, role, SHARE, MOST_CHARS), []
    for note in (*notes.exclude(author=""), *notes.filter(author="")[:100]):
        if len(text := f"{note.origin}, {note.at:%Y-%m-%d}:\n{note.text}\n") < room:
            shown.append(text)
            room -= len(text) + 1
    return render("memory", context.redactor, text="\n".join(shown).strip()) if shown else ""
