"""What the API takes and gives. Programs rely on these names: add to them, but rename none."""

import re
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from runs.core.approvals import Standing
from runs.core.evidence import Flag
from runs.core.models import CommandRequest, Run
from runs.core.selectors import pending_command, pending_question
from runs.core.states import State, Verdict
from runs.core.terms import Terms, role_of

Item = TypeVar("Item")
# Strict, or `true` would be taken for 1.
Number = Annotated[int, Field(strict=True)]


def read_digits(value: object) -> object:
    return int(value) if isinstance(value, str) and re.fullmatch(r"[0-9]{1,18}", value) else value


# Shell scripts tend to send an id as text.
Id = Annotated[Number, BeforeValidator(read_digits)]


class Request(BaseModel):
    # A misspelt max_cost_usd or plan_approval must not be dropped without a word.
    model_config = ConfigDict(extra="forbid", frozen=True)


class NewRun(Request):
    repo_id: Id
    # It may be left out with a `plan_file`.
    task: str = ""
    base: str | None = None
    model: str | None = None
    plan_approval: bool | None = None
    role: str | None = None
    agent: str | None = None
    plan_file: str | None = None
    max_cost_usd: Decimal | None = None


class NewApproval(Request):
    commit: str
    revision: Id | None = None
    override_reason: str | None = None


class Comment(Request):
    comment: str | None = None


class Objection(Comment):
    """With the `revision` or the plan's `stage` that was read, a later one is refused."""

    revision: Id | None = None
    stage: Id | None = None


class PlanApproval(Comment):
    plan: str | None = None
    stage: Id | None = None


class NewMessage(Request):
    text: str


class NewAnswer(Request):
    answer: str


class Resumption(Comment):
    max_cost_usd: Decimal | None = None


class Listing(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None


class CommandAnswer(BaseModel):
    id: int
    command: str
    project: str | None
    reason: str

    @classmethod
    def of(cls, request: CommandRequest) -> Self:
        return cls(
            id=request.pk, command=request.command, project=request.project or None, reason=request.reason
        )


class Row(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class QuestionAnswer(Row):
    id: int
    role: str
    text: str


class AttachmentAnswer(Row):
    id: int
    name: str
    media_type: str
    size: int


class MessageAnswer(Row):
    id: int
    author: str
    text: str
    at: datetime
    read: Annotated[bool, BeforeValidator(bool), Field(validation_alias=AliasChoices("delivered_to", "read"))]


class ApprovalsAnswer(Row):
    needed: int
    given: list[str]
    # Why the caller cannot approve.
    refusal: Annotated[str | None, BeforeValidator(lambda refusal: refusal or None)]


class RunAnswer(BaseModel):
    id: int
    state: State
    reason: str
    revision: int | None
    commit: str | None
    branch: str | None
    verdict: Verdict | None
    flags: list[Flag]
    pull_request_url: str | None
    cost_usd: float | None
    max_cost_usd: float
    kind: str
    role: str = "implementer"
    agent: str | None = None
    plan_file: str | None = None
    task: str
    repo_id: int
    owner: str
    model: str | None
    scripted: bool
    base: str | None
    plan_approval: bool
    plan: str | None
    summary: str | None
    title: str | None
    body: str | None
    editable_text: str | None
    credited_to: list[str]
    needs_override: bool
    approvals: ApprovalsAnswer | None
    pending_command: CommandAnswer | None
    pending_question: QuestionAnswer | None
    stage: int
    created_at: datetime
    state_since: datetime
    resumes_at: datetime | None = None

    @classmethod
    def of(cls, run: Run, standing: Standing | None = None) -> Self:
        revision, budget, command = run.revision, run.budget, pending_command(run)
        question, terms = pending_question(run), Terms.model_validate(run.terms)
        return cls(
            id=run.pk,
            state=State(run.state),
            reason=run.reason,
            revision=revision.number if revision else None,
            commit=revision.commit if revision else None,
            branch=revision.branch if revision else None,
            verdict=Verdict(revision.verdict) if revision else None,
            flags=revision.flags if revision else [],
            pull_request_url=run.pull_request_url or None,
            cost_usd=None if budget.cost_usd is None else float(budget.cost_usd),
            max_cost_usd=float(budget.max_cost_usd),
            kind=run.kind,
            role=role_of(run).value,
            agent=terms.agent.name if terms.agent else None,
            plan_file=terms.plan_file or None,
            task=run.task,
            repo_id=run.repository_id,
            owner=run.owner.username,
            model=run.model or None,
            scripted=run.is_scripted,
            base=run.base or None,
            plan_approval=run.plan_approval,
            plan=run.plan or None,
            summary=(revision.summary if revision else run.summary) or None,
            title=revision.title if revision else None,
            body=revision.body if revision else None,
            needs_override=revision.needs_override if revision else False,
            editable_text=revision.editable_text if revision else None,
            credited_to=revision.credited_to if revision else [],
            approvals=ApprovalsAnswer.model_validate(standing) if standing and revision else None,
            pending_command=CommandAnswer.of(command) if command else None,
            pending_question=QuestionAnswer.model_validate(question) if question else None,
            stage=run.stage,
            created_at=run.created_at,
            state_since=run.state_since,
            resumes_at=run.resume_at,
        )


class EventAnswer(Row):
    number: int
    at: datetime
    kind: str
    text: str
    data: dict[str, Any]
