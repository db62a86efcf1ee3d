from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from ninja import File, Form, Router, Status, UploadedFile

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import page_of, whole_number
from forgeai.api.schemas import (
    AttachmentAnswer,
    Comment,
    EventAnswer,
    Listing,
    MessageAnswer,
    NewAnswer,
    NewApproval,
    NewMessage,
    NewRun,
    Objection,
    PlanApproval,
    Resumption,
    RunAnswer,
)
from forgeai.api.uploads import FIELD, attachment_response, uploads_of
from policy import UserError
from runs.core import actions, selectors
from runs.core.approvals import standing, standings
from runs.core.errors import ConflictError
from runs.core.evidence import Evidence
from runs.core.models import Revision, Run
from runs.core.setup_report import SetupReport
from runs.plans import starting
from runs.reviews import actions as review_actions

EVENTS_A_PAGE = 500

router = Router(tags=["runs"])


def answer_with(request: HttpRequest, run: Run) -> RunAnswer:
    return RunAnswer.of(run, standing(run, actor_of(request)))


@router.get("/runs", response=Listing[RunAnswer])
def list_runs(request: HttpRequest, cursor: str = "") -> Listing[RunAnswer]:
    page = page_of(selectors.visible_runs(actor_of(request)), cursor)
    rules = standings(page.rows, actor_of(request))
    return Listing[RunAnswer](items=[RunAnswer.of(run, rules[run.pk]) for run in page.rows], next=page.next)


@router.post("/runs", response={201: RunAnswer})
def start_run(request: HttpRequest, body: NewRun) -> Status[RunAnswer]:
    return started(request, body)


@router.post("/runs/with-attachments", response={201: RunAnswer})
def start_run_with_attachments(
    request: HttpRequest, body: Form[NewRun], attachments: File[list[UploadedFile]]
) -> Status[RunAnswer]:
    # django-ninja drops the form fields that it does not know.
    if unknown := (set(request.POST) - set(NewRun.model_fields)) | (set(request.FILES) - {FIELD}):
        raise UserError(f"{min(unknown)[:100]}: There is no such field. Send each file as {FIELD}=@FILE.")
    return started(request, body, uploads_of(request))


def started(
    request: HttpRequest, body: NewRun, attachments: Sequence[actions.Upload] = ()
) -> Status[RunAnswer]:
    run = starting.start_run(
        body.repo_id,
        body.task,
        base=body.base or "",
        model=body.model or "",
        plan_approval=bool(body.plan_approval),
        max_cost_usd=body.max_cost_usd,
        attachments=attachments,
        role=body.role or "",
        agent=body.agent or "",
        plan_file=body.plan_file or "",
        actor=actor_of(request),
    )
    return Status(201, RunAnswer.of(run))


@router.post("/sample-run", response={201: RunAnswer})
def start_sample_run(request: HttpRequest) -> Status[RunAnswer]:
    return Status(201, RunAnswer.of(actions.start_sample_run(actor=actor_of(request))))


@router.get("/runs/{int:run_id}", response=RunAnswer)
def get_run(request: HttpRequest, run_id: int) -> RunAnswer:
    return answer_with(request, selectors.get_run(actor_of(request), run_id))


@router.get("/runs/{int:run_id}/events", response=Listing[EventAnswer])
def list_events(request: HttpRequest, run_id: int, cursor: str = "", after: str = "") -> Listing[EventAnswer]:
    run = selectors.get_run(actor_of(request), run_id)
    events = selectors.events_after(run, whole_number(after or "0", "event number"))
    page = page_of(events, cursor, order="number", size=EVENTS_A_PAGE)
    return Listing[EventAnswer](items=[EventAnswer.model_validate(row) for row in page.rows], next=page.next)


@router.get(
    "/runs/{int:run_id}/diff",
    openapi_extra={"responses": {200: {"content": {"text/plain": {"schema": {"type": "string"}}}}}},
)
def get_diff(request: HttpRequest, run_id: int) -> HttpResponse:
    patch = bytes(current_revision(request, run_id).diff)
    return HttpResponse(patch, content_type="text/plain; charset=utf-8")


@router.get("/runs/{int:run_id}/evidence", response=Evidence)
def get_evidence(request: HttpRequest, run_id: int) -> Evidence:
    run = selectors.get_run(actor_of(request), run_id)
    if run.kind == Run.Kind.ANSWER and run.evidence:
        return Evidence.model_validate(run.evidence)
    return Evidence.model_validate(current_revision(request, run_id).evidence)


@router.get("/runs/{int:run_id}/setup", response=SetupReport)
def get_setup(request: HttpRequest, run_id: int) -> SetupReport:
    run = selectors.get_run(actor_of(request), run_id)
    if run.kind != Run.Kind.CHECK:
        raise ConflictError(f"Run {run_id} is not a check. POST /repos/{run.repository_id}/check starts one.")
    if run.setup_report is None:
        remedy = run.reason or "Ask again once it is completed."
        raise ConflictError(f"Run {run_id} is {run.state} and has no report. {remedy}")
    return SetupReport.model_validate(run.setup_report)


def current_revision(request: HttpRequest, run_id: int) -> Revision:
    run = selectors.get_run(actor_of(request), run_id)
    if run.revision is None:
        raise ConflictError(f"Run {run_id} is {run.state} and has no revision. Ask again once it has one.")
    return run.revision


@router.post("/runs/{int:run_id}/approve", response=RunAnswer)
def approve(request: HttpRequest, run_id: int, body: NewApproval) -> RunAnswer:
    run = actions.approve(
        run_id,
        commit=body.commit,
        revision=body.revision,
        override_reason=body.override_reason or "",
        actor=actor_of(request),
    )
    return answer_with(request, run)


@router.post("/runs/{int:run_id}/approve-plan", response=RunAnswer)
def approve_plan(request: HttpRequest, run_id: int, body: PlanApproval | None = None) -> RunAnswer:
    body, actor = body or PlanApproval(), actor_of(request)
    run = actions.approve_plan(
        run_id, comment=body.comment or "", plan=body.plan, stage=body.stage, actor=actor
    )
    return answer_with(request, run)


@router.get("/runs/{int:run_id}/attachments", response=Listing[AttachmentAnswer])
def list_attachments(request: HttpRequest, run_id: int) -> Listing[AttachmentAnswer]:
    rows = selectors.listed_attachments(selectors.get_run(actor_of(request), run_id))
    return Listing[AttachmentAnswer](items=[AttachmentAnswer.model_validate(row) for row in rows], next=None)


@router.get(
    "/runs/{int:run_id}/attachments/{int:attachment_id}",
    openapi_extra={"responses": {200: {"content": {"*/*": {"schema": {"type": "string"}}}}}},
)
def get_attachment(request: HttpRequest, run_id: int, attachment_id: int) -> HttpResponse:
    return attachment_response(selectors.get_attachment(actor_of(request), run_id, attachment_id))


@router.get("/runs/{int:run_id}/messages", response=Listing[MessageAnswer])
def list_messages(request: HttpRequest, run_id: int, cursor: str = "") -> Listing[MessageAnswer]:
    page = page_of(selectors.get_run(actor_of(request), run_id).messages.all(), cursor, order="id")
    return Listing[MessageAnswer](
        items=[MessageAnswer.model_validate(row) for row in page.rows], next=page.next
    )


@router.post("/runs/{int:run_id}/message", response={201: MessageAnswer})
def send_message(request: HttpRequest, run_id: int, body: NewMessage) -> Status[MessageAnswer]:
    message = actions.send_message(run_id, body.text, actor=actor_of(request))
    return Status(201, MessageAnswer.model_validate(message))


@router.post("/runs/{int:run_id}/questions/{int:question_id}/answer", response=RunAnswer)
def answer_question(request: HttpRequest, run_id: int, question_id: int, body: NewAnswer) -> RunAnswer:
    return answer_with(
        request, actions.answer_question(run_id, question_id, body.answer, actor=actor_of(request))
    )


@router.post("/runs/{int:run_id}/resume", response=RunAnswer)
def resume(request: HttpRequest, run_id: int, body: Resumption | None = None) -> RunAnswer:
    body = body or Resumption()
    comment, actor = body.comment or "", actor_of(request)
    return answer_with(
        request, actions.resume(run_id, comment=comment, max_cost_usd=body.max_cost_usd, actor=actor)
    )


@router.post("/runs/{int:run_id}/commands/{int:command_id}/allow", response=RunAnswer)
def allow_command(
    request: HttpRequest, run_id: int, command_id: int, body: Comment | None = None
) -> RunAnswer:
    return answer_command(request, run_id, command_id, body, allow=True)


@router.post("/runs/{int:run_id}/commands/{int:command_id}/refuse", response=RunAnswer)
def refuse_command(
    request: HttpRequest, run_id: int, command_id: int, body: Comment | None = None
) -> RunAnswer:
    return answer_command(request, run_id, command_id, body, allow=False)


def answer_command(
    request: HttpRequest, run_id: int, command_id: int, body: Comment | None, *, allow: bool
) -> RunAnswer:
    comment, actor = (body and body.comment) or "", actor_of(request)
    return answer_with(
        request, actions.answer_command(run_id, command_id, allow=allow, comment=comment, actor=actor)
    )


@router.post("/runs/{int:run_id}/request-changes", response=RunAnswer)
def request_changes(request: HttpRequest, run_id: int, body: Objection | None = None) -> RunAnswer:
    given = (body or Objection()).model_dump(exclude_none=True)
    return answer_with(request, review_actions.request_changes(run_id, **given, actor=actor_of(request)))


@router.post("/runs/{int:run_id}/reject", response=RunAnswer)
def reject(request: HttpRequest, run_id: int, body: Objection | None = None) -> RunAnswer:
    given = (body or Objection()).model_dump(exclude_none=True)
    return answer_with(request, actions.reject(run_id, **given, actor=actor_of(request)))


@router.post("/runs/{int:run_id}/cancel", response=RunAnswer)
def cancel(request: HttpRequest, run_id: int, body: Comment | None = None) -> RunAnswer:
    comment = (body and body.comment) or ""
    return answer_with(request, actions.cancel(run_id, comment=comment, actor=actor_of(request)))
