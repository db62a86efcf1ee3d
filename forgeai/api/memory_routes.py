from datetime import datetime

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from ninja import Router, Status
from pydantic import BaseModel, ConfigDict

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import page_of
from forgeai.api.schemas import Listing, Number, Request
from runs.automation.memory import actions
from runs.automation.memory.notes import as_markdown, notes_of
from runs.core.selectors import get_repository

router = Router(tags=["memory"])
PATH = "/repos/{int:repo_id}/notes"


class NewNote(Request):
    text: str


class NoteEdit(NewNote):
    version: Number | None = None


class NoteAnswer(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    text: str
    author: str
    run_id: int | None
    is_summary: bool
    version: int
    at: datetime


@router.get(PATH, response=Listing[NoteAnswer])
def list_notes(request: HttpRequest, repo_id: int, cursor: str | None = None) -> Listing[NoteAnswer]:
    page = page_of(notes_of(get_repository(actor_of(request), repo_id)), cursor)
    return Listing[NoteAnswer](items=[NoteAnswer.model_validate(row) for row in page.rows], next=page.next)


@router.post(PATH, response={201: NoteAnswer})
def add_note(request: HttpRequest, repo_id: int, body: NewNote) -> Status[NoteAnswer]:
    return Status(
        201, NoteAnswer.model_validate(actions.add_note(repo_id, body.text, actor=actor_of(request)))
    )


@router.get(f"{PATH}/export")
def export_notes(request: HttpRequest, repo_id: int) -> HttpResponse:
    text = as_markdown(get_repository(actor_of(request), repo_id))
    headers = {"Content-Disposition": content_disposition_header(True, f"memory-{repo_id}.md")}
    return HttpResponse(text, content_type="text/markdown; charset=utf-8", headers=headers)


@router.patch(f"{PATH}/{{int:note_id}}", response=NoteAnswer)
def edit_note(request: HttpRequest, repo_id: int, note_id: int, body: NoteEdit) -> NoteAnswer:
    note = actions.edit_note(repo_id, note_id, body.text, version=body.version, actor=actor_of(request))
    return NoteAnswer.model_validate(note)


@router.delete(f"{PATH}/{{int:note_id}}", response={204: None})
def delete_note(request: HttpRequest, repo_id: int, note_id: int) -> Status[None]:
    actions.delete_note(repo_id, note_id, actor=actor_of(request))
    return Status(204, None)
