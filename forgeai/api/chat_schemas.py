"""What the chat routes take and give. Programs rely on these names: add to them, but rename none."""

from datetime import datetime
from decimal import Decimal
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from forgeai.api.schemas import Id, Number, Request
from runs.chat.models import Card, Chat
from runs.chat.selectors import pending_card


class Settings(Request):
    mode: Chat.Mode | None = None
    model: str | None = None
    agent: str | None = None
    auto_apply: bool | None = None
    turns_resent: Number | None = None


class NewChat(Settings):
    repo_id: Id
    base: str | None = None
    max_cost_usd: Decimal | None = None


class ChatChange(Settings):
    title: str | None = None


class Selection(Request):
    path: str
    first_line: Number | None = None
    last_line: Number | None = None
    text: str | None = None


class NewChatMessage(Request):
    text: str
    open_file: Selection | None = None


class ChatResumption(Request):
    max_cost_usd: Decimal | None = None


class ChatProposal(Request):
    title: str | None = None
    description: str | None = None


class CardAnswer(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    kind: Card.Kind
    tool: str
    title: str
    command: str
    diff: str
    paths: list[str]
    status: Card.Status
    is_automatic: bool
    is_undoable: bool
    comment: str
    result: str


class ChatAnswer(BaseModel):
    id: int
    repo_id: int
    repository: str
    owner: str
    title: str
    mode: Chat.Mode
    model: str
    last_model: str
    agent: str
    auto_apply: bool
    turns_resent: int
    base: str
    base_commit: str
    phase: Chat.Phase
    phase_since: datetime
    is_busy: bool
    busy_since: datetime | None
    can_resume: bool
    pending_card: CardAnswer | None
    changed_paths: list[str]
    cost_usd: float | None
    max_cost_usd: float
    created_at: datetime

    @classmethod
    def of(cls, chat: Chat) -> Self:
        run, card = chat.run, pending_card(chat)
        related = {
            "id": chat.pk,
            "repo_id": run.repository_id,
            "repository": run.repository.name,
            "owner": run.owner.username,
            "last_model": run.model,
            "base": run.base,
            "base_commit": run.base_commit,
            "busy_since": chat.work_since if chat.is_busy else None,
            "pending_card": card and CardAnswer.model_validate(card),
            "cost_usd": run.budget.cost_usd,
            "max_cost_usd": run.budget.max_cost_usd,
            "created_at": run.created_at,
        }
        own = {name: getattr(chat, name) for name in cls.model_fields.keys() - related.keys()}
        return cls.model_validate(own | related)


class ChatEvent(BaseModel):
    number: int
    at: datetime
    kind: str
    text: str
    data: dict[str, Any]
    card: CardAnswer | None


class ChatEvents(BaseModel):
    items: list[ChatEvent]
    # Set while more events are there already.
    next: str | None
    # What to ask with next time.
    cursor: str
    chat: ChatAnswer
