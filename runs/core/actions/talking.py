"""What a person says to the agents of a run that is under way."""

from django.db import transaction

from runs.audit.actors import Actor
from runs.core.actions.decisions import lock_to_steer, record_decision
from runs.core.actions.inputs import MAX_COMMENT, checked_text
from runs.core.errors import ConflictError
from runs.core.models import Message, Run
from runs.core.selectors import pending_question
from runs.core.states import ENDED, State
from runs.core.transitions import move
from runs.core.typed_text import redact_typed
from runs.repos.automation.roles import TeamRole

MAX_UNREAD = 20


@transaction.atomic
def send_message(run_id: int, text: str, *, actor: Actor) -> Message:
    """The next agent to take a turn reads it. It does not wake a run that waits."""
    run = lock_to_steer(run_id, actor)
    if refusal := why_nobody_listens(run):
        raise ConflictError(refusal)
    text = redact_typed(checked_text(text, "message", MAX_COMMENT, required=True))
    if run.messages.filter(delivered_to="").count() >= MAX_UNREAD:
        raise ConflictError(f"{MAX_UNREAD} messages are still unread. Wait until an agent has read them.")
    message = Message.objects.create(run=run, author=actor.name, text=text)
    record_decision(run, "run.message_sent", "sent a message", text, actor, message_id=message.pk)
    return message


def why_nobody_listens(run: Run) -> str:
    if run.kind == Run.Kind.CHECK:
        return "A check of the set-up has no agent to read a message."
    if run.kind == Run.Kind.MEMORY:
        return "A compaction of the memory has no agent to read a message. Edit the notes instead."
    if run.state in ENDED or State.PUBLISHING in (run.state, run.left_state):
        return f"The agents of run {run.pk} have finished, so none would read a message. Start a new run."
    if run.role == TeamRole.REVIEWER:
        return "The reviewer takes no messages. Ask for another review, and say there what to look at."
    if run.state == State.AWAITING_PUBLISH_APPROVAL:
        return f"Run {run.pk} is awaiting approval, so no agent would read a message. Request changes."
    return ""


@transaction.atomic
def answer_question(run_id: int, question_id: int, answer: str, *, actor: Actor) -> Run:
    """Answers one question, by its id, so that a late answer is not taken for the next one's."""
    run = lock_to_steer(run_id, actor)
    question = pending_question(run)
    if question is None or question.pk != question_id:
        raise ConflictError(f"Run {run.pk} is not waiting for an answer to question {question_id}.")
    question.answer = redact_typed(checked_text(answer, "answer", MAX_COMMENT, required=True))
    question.answered_by = actor.name
    question.save()
    words = f"answered the {question.role}"
    record_decision(run, "run.question_answered", words, question.answer, actor, question=question.text)
    move(run, State(run.left_state))
    return run
