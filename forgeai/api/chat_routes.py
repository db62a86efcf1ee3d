from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from ninja import Router, Status

from forgeai.accounts.middleware import actor_of
from forgeai.api.audit_query import one_at_a_time
from forgeai.api.chat_schemas import (
    CardAnswer,
    ChatAnswer,
    ChatChange,
    ChatEvent,
    ChatEvents,
    ChatProposal,
    ChatResumption,
    NewChat,
    NewChatMessage,
)
from forgeai.api.paging import page_of, whole_number
from forgeai.api.schemas import Comment, Listing, RunAnswer
from runs.chat import actions, selectors
from runs.chat.export import export_chat
from runs.core.export import MEDIA_TYPE

EVENTS_A_PAGE = 200
CHAT = "/chats/{int:chat_id}"
CARD = f"{CHAT}/cards/{{int:card_id}}"

router = Router(tags=["chats"])


@router.get("/chats", response=Listing[ChatAnswer])
def list_chats(request: HttpRequest, cursor: str = "", repo_id: str = "") -> Listing[ChatAnswer]:
    repository_id = whole_number(repo_id, "repo_id") if repo_id else None
    page = page_of(selectors.own_chats(actor_of(request), repository_id), cursor, order="-pk")
    return Listing[ChatAnswer](items=[ChatAnswer.of(chat) for chat in page.rows], next=page.next)


@router.post("/chats", response={201: ChatAnswer})
def start_chat(request: HttpRequest, body: NewChat) -> Status[ChatAnswer]:
    given = body.model_dump(exclude={"repo_id"}, exclude_none=True)
    return Status(201, ChatAnswer.of(actions.start_chat(body.repo_id, **given, actor=actor_of(request))))


@router.get(CHAT, response=ChatAnswer)
def get_chat(request: HttpRequest, chat_id: int) -> ChatAnswer:
    return ChatAnswer.of(selectors.get_chat(actor_of(request), chat_id))


@router.patch(CHAT, response=ChatAnswer)
def change_chat(request: HttpRequest, chat_id: int, body: ChatChange) -> ChatAnswer:
    return ChatAnswer.of(actions.change_settings(chat_id, **body.model_dump(), actor=actor_of(request)))


@router.get(f"{CHAT}/events", response=ChatEvents)
def list_chat_events(request: HttpRequest, chat_id: int, cursor: str = "") -> ChatEvents:
    chat = selectors.get_chat(actor_of(request), chat_id)
    answer = ChatAnswer.of(chat)
    page = page_of(selectors.events_after(chat), cursor, order="number", size=EVENTS_A_PAGE)
    cards = {pk: CardAnswer.model_validate(card) for pk, card in selectors.cards_of(page.rows).items()}
    items = [
        ChatEvent(
            number=row.number,
            at=row.at,
            kind=row.kind,
            text=row.text,
            data=row.data,
            card=cards.get(row.data.get("card")),
        )
        for row in page.rows
    ]
    reached = str(items[-1].number) if items else cursor or "0"
    return ChatEvents(items=items, next=page.next, cursor=reached, chat=answer)


@router.post(f"{CHAT}/messages", response={201: ChatAnswer})
def send_chat_message(request: HttpRequest, chat_id: int, body: NewChatMessage) -> Status[ChatAnswer]:
    file = actions.OpenFile(**body.open_file.model_dump()) if body.open_file else None
    chat = actions.send_message(chat_id, body.text, open_file=file, actor=actor_of(request))
    return Status(201, ChatAnswer.of(chat))


@router.post(f"{CHAT}/stop", response=ChatAnswer)
def stop_chat(request: HttpRequest, chat_id: int) -> ChatAnswer:
    return ChatAnswer.of(actions.stop(chat_id, actor=actor_of(request)))


@router.post(f"{CHAT}/resume", response=ChatAnswer)
def resume_chat(request: HttpRequest, chat_id: int, body: ChatResumption | None = None) -> ChatAnswer:
    cap = body.max_cost_usd if body else None
    return ChatAnswer.of(actions.resume(chat_id, max_cost_usd=cap, actor=actor_of(request)))


@router.post(f"{CHAT}/compact", response=ChatAnswer)
def compact_chat(request: HttpRequest, chat_id: int) -> ChatAnswer:
    return ChatAnswer.of(actions.compact(chat_id, actor=actor_of(request)))


@router.post(f"{CHAT}/close", response=ChatAnswer)
def close_chat(request: HttpRequest, chat_id: int) -> ChatAnswer:
    return ChatAnswer.of(actions.close_chat(chat_id, actor=actor_of(request)))


@router.post(f"{CARD}/apply", response=ChatAnswer)
def apply_card(request: HttpRequest, chat_id: int, card_id: int) -> ChatAnswer:
    return ChatAnswer.of(actions.apply_card(chat_id, card_id, actor=actor_of(request)))


@router.post(f"{CARD}/skip", response=ChatAnswer)
def skip_card(request: HttpRequest, chat_id: int, card_id: int, body: Comment | None = None) -> ChatAnswer:
    comment = (body and body.comment) or ""
    return ChatAnswer.of(actions.skip_card(chat_id, card_id, comment=comment, actor=actor_of(request)))


@router.post(f"{CARD}/undo", response=ChatAnswer)
def undo_card(request: HttpRequest, chat_id: int, card_id: int) -> ChatAnswer:
    return ChatAnswer.of(actions.undo_card(chat_id, card_id, actor=actor_of(request)))


@router.post(f"{CHAT}/propose", response={201: RunAnswer})
def propose_chat(request: HttpRequest, chat_id: int, body: ChatProposal | None = None) -> Status[RunAnswer]:
    given = (body or ChatProposal()).model_dump(exclude_none=True)
    return Status(201, RunAnswer.of(actions.propose(chat_id, **given, actor=actor_of(request))))


@router.get(
    f"{CHAT}/diff",
    openapi_extra={"responses": {200: {"content": {"text/plain": {"schema": {"type": "string"}}}}}},
)
def get_chat_diff(request: HttpRequest, chat_id: int) -> HttpResponse:
    patch = selectors.patch_of(selectors.get_chat(actor_of(request), chat_id))
    return HttpResponse(patch, content_type="text/plain; charset=utf-8")


@router.get(
    f"{CHAT}/export",
    openapi_extra={"responses": {200: {"content": {MEDIA_TYPE: {"schema": {"type": "string"}}}}}},
)
def get_chat_export(request: HttpRequest, chat_id: int) -> StreamingHttpResponse:
    pieces = export_chat(chat_id, actor=actor_of(request))
    return StreamingHttpResponse(
        one_at_a_time(pieces) if isinstance(request, ASGIRequest) else pieces,
        content_type=MEDIA_TYPE,
        headers={"Content-Disposition": f'attachment; filename="chat-{chat_id}.jsonl"'},
    )
