"""The stages of a compaction: one call to the summariser, whose summary replaces the older notes."""

from policy import Role
from runs.agent.prompting import prompt_text, render
from runs.audit import log as audit
from runs.audit.actors import WORKER
from runs.automation.memory.actions import lock_notes
from runs.automation.memory.notes import MAX_NOTE
from runs.automation.memory.schedule import compactable
from runs.automation.models.memory import Note
from runs.core.models import Run
from runs.core.states import State
from runs.core.transitions import move
from runs.forges.records import UNSTORABLE
from runs.pipeline.briefing import room_for
from runs.pipeline.context import RunContext
from runs.pipeline.model_calls import call_model
from runs.pipeline.model_choice import model_of
from runs.providers import ModelRequest, Reply, Stop, UserTurn

SHARE, MOST_CHARS = 0.5, 60_000
MAX_REPLY_TOKENS = 4_000
KEPT = "The notes are as they were. The next try is in a day."


def choose_model(context: RunContext) -> None:
    context.advance(State.PLANNING, model=model_of(context.run))


def compact(context: RunContext) -> None:
    notes = oldest_that_fit(context)
    if len(notes) < 2:
        context.advance(State.COMPLETED, reason="There was nothing to compact.")
        return
    text = render("memory_notes", context.redactor, text="\n\n".join(note.text for note in notes))
    request = ModelRequest(prompt_text("memory_summariser"), (UserTurn(text=text),), (), MAX_REPLY_TOKENS)

    def record(run: Run, reply: Reply) -> None:
        summary = context.redactor.redact(UNSTORABLE.sub("", reply.text)).strip()
        if reply.stop != Stop.END or not 0 < len(summary) <= MAX_NOTE:
            move(run, State.FAILED, reason=f"The summary was empty, cut off or too long. {KEPT}")
        else:
            replace_notes(run, notes, summary)

    call_model(context, "summariser", request, record)


def oldest_that_fit(context: RunContext) -> list[Note]:
    # The summariser is the run's only model, so any role names its window.
    room, notes = room_for(context, Role.PLANNER, SHARE, MOST_CHARS), []
    for note in compactable(context.repository):
        if (room := room - len(note.text)) < 0:
            break
        notes.append(note)
    return notes


def replace_notes(run: Run, notes: list[Note], summary: str) -> None:
    repository = lock_notes(run.repository_id)
    rows = repository.notes.filter(pk__in=[note.pk for note in notes])
    # The summary would bring back what that person has taken out.
    if set(rows.values_list("pk", "version")) != {(note.pk, note.version) for note in notes}:
        move(run, State.COMPLETED, reason=f"Somebody changed a note meanwhile. {KEPT}")
        return
    rows.delete()
    repository.notes.create(text=summary, run=run, is_summary=True, at=notes[-1].at)
    move(run, State.COMPLETED, reason=f"One summary now stands for {len(notes)} older notes.")
    replaced = [note.pk for note in notes]
    audit.record("notes.compacted", actor=WORKER, target=repository.name, run_id=run.pk, notes=replaced)
