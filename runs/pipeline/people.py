"""What people say to a run's agents while it is under way: messages, and answers to questions."""

from django.db.models import QuerySet

from runs.agent.questions import MAX_QUESTIONS, NOBODY_THERE, TOO_MANY, Answer, NeedsAnswerError
from runs.core.actions.decisions import PLAN_EDITED
from runs.core.events import add_event
from runs.core.models import Event, Message, Question, Run
from runs.core.states import ENDED, State
from runs.core.transitions import move
from runs.statements import Prepared


def waiting_messages(run: Run) -> QuerySet[Message]:
    return Message.objects.filter(run=run, delivered_to="").order_by("pk")


def has_waiting_message(run: Run) -> bool:
    return bool(undelivered(run.pk))


@Prepared
def undelivered(run_id: int) -> QuerySet[Message]:
    return Message.objects.filter(run=run_id, delivered_to="")[:1]


def deliver_messages(run: Run, conversation: str) -> list[Message]:
    """The caller holds the run's lock, and stores the turn that carries them in the same transaction."""
    messages = list(waiting_messages(run))
    for message in messages:
        message.delivered_to = conversation
        message.save(update_fields=["delivered_to"])
        text = f"The {conversation} has read the message from {message.author}."
        add_event(run, Event.Kind.NOTE, text, message=message.pk)
    return messages


def report_unread_messages(run: Run) -> None:
    """For the transaction that moves a run, since a message can arrive up to the moment of its lock."""
    if run.state == State.AWAITING_PUBLISH_APPROVAL:
        outcome = "so this change does not reflect it. Ask for changes, and the coder will read it"
    elif run.state in ENDED:
        outcome = "and the run has ended"
    else:
        return
    for message in waiting_messages(run):
        text = f"No agent has read the message from {message.author}, {outcome}."
        add_event(run, Event.Kind.NOTE, text, message=message.pk)


def answer_to(run: Run, role: str, call_id: str) -> Answer | None:
    """None while the question is still to be put to a person."""
    if run.kind == Run.Kind.EVAL:
        return Answer(why_none=NOBODY_THERE)
    asked = Question.objects.filter(run=run)
    if question := asked.filter(role=role, call_id=call_id).first():
        return Answer(question.answer) if question.answered_by else None
    return Answer(why_none=TOO_MANY) if asked.count() >= MAX_QUESTIONS else None


def wait_for_answer(run: Run, need: NeedsAnswerError) -> None:
    Question.objects.get_or_create(
        run=run, role=need.role, call_id=need.call_id, defaults={"text": need.question}
    )
    move(run, State.AWAITING_INPUT, reason=str(need))


def edited_the_plan(run: Run) -> bool:
    return any(event.data.get("action") == PLAN_EDITED for event in decisions_on(run.pk))


@Prepared
def delivered_messages(run_id: int) -> QuerySet[Message]:
    return Message.objects.filter(run=run_id).exclude(delivered_to="").order_by("pk")


@Prepared
def answered_questions(run_id: int) -> QuerySet[Question]:
    return Question.objects.filter(run=run_id).exclude(answered_by="").order_by("pk")


@Prepared
def decisions_on(run_id: int) -> QuerySet[Event]:
    return Event.objects.filter(run=run_id, kind=Event.Kind.DECISION).order_by("number")


def said_so_far(run: Run, *, decisions: tuple[str, ...]) -> list[str]:
    """For a role that starts later. `decisions` names the actions whose comments count too."""
    messages, questions, decided = (
        delivered_messages(run.pk),
        answered_questions(run.pk),
        decisions_on(run.pk),
    )
    return [
        *(f"{message.author} wrote: {message.text}" for message in messages),
        *(f"The {q.role} asked: {q.text}\n{q.answered_by} answered: {q.answer}" for q in questions),
        *(
            f"{event.text}: {event.data['comment']}"
            for event in decided
            if event.data.get("action") in decisions and event.data.get("comment")
        ),
    ]
