"""The pages of chats."""

import hashlib
import sys
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import page_of, whole_number
from forgeai.console.chat.code import shown_diffs
from forgeai.console.chat.transcript import transcript_after, transcript_before
from forgeai.console.review.colouring import colouring_deadline
from runs.audit.actors import Actor
from runs.chat import selectors
from runs.chat.actions.settings import MAX_TURNS_RESENT
from runs.chat.models import Chat
from runs.core.selectors import visible_repositories
from runs.custom_agents.selectors import agents_for
from runs.options import current_options
from runs.reviews.patches import decoded

RECENT_CHATS = 30
LINES_OF_ALL_CHANGES = 12_000


def shared_context(actor: Actor, chat: Chat, repository_id: int) -> dict[str, Any]:
    """Of a chat's page, and of the page that starts one."""
    return {
        "recent": selectors.own_chats(actor)[:RECENT_CHATS],
        "agents": agents_for(actor, repository_id),
        "repository_id": repository_id,
        "most_turns": MAX_TURNS_RESENT,
        "modes": Chat.Mode.choices,
        "chat": chat,
    }


def live_context(actor: Actor, chat: Chat) -> dict[str, Any]:
    shown = (
        chat.phase,
        chat.phase_since,
        chat.title,
        chat.run.tree,
        chat.run.model,
        chat.run.budget.cost_usd,
    )
    settings = (chat.mode, chat.model, chat.agent, chat.auto_apply, chat.turns_resent)
    return {
        "chat": chat,
        "may_act": selectors.may_act(actor, chat) and chat.phase != Chat.Phase.CLOSED,
        # Changes whenever the page must, though no event was added.
        "mark": hashlib.sha256(repr((shown, settings)).encode()).hexdigest()[:16],
    }


def page_context(actor: Actor, chat: Chat) -> dict[str, Any]:
    return {
        **shared_context(actor, chat, chat.run.repository_id),
        **live_context(actor, chat),
        "transcript": transcript_before(chat),
        "files_url": reverse("chat-files", args=[chat.pk]),
    }


def changes_context(actor: Actor, chat: Chat) -> dict[str, Any]:
    patch = current_options().redactor.redact(decoded(selectors.patch_of(chat)))
    diffs = shown_diffs(patch, colouring_deadline(), room=LINES_OF_ALL_CHANGES)
    return live_context(actor, chat) | {"diffs": diffs}


@require_safe
def chat_list(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    page = page_of(selectors.own_chats(actor), request.GET.get("cursor"), order="-pk")
    return render(
        request, "chat/list.html", {"page": page, "has_repositories": visible_repositories(actor).exists()}
    )


@require_safe
def chat_page(request: HttpRequest, chat_id: int) -> HttpResponse:
    actor = actor_of(request)
    return render(request, "chat/page.html", page_context(actor, selectors.get_chat(actor, chat_id)))


@require_safe
def live(request: HttpRequest, chat_id: int) -> HttpResponse:
    actor, after = actor_of(request), whole_number(request.GET.get("after", "0"), "event number")
    chat = selectors.get_chat(actor, chat_id)
    context = live_context(actor, chat)
    if context["mark"] == request.GET.get("mark") and not selectors.events_after(chat, after).exists():
        return HttpResponse(status=204)
    return render(request, "chat/live.html", context | {"transcript": transcript_after(chat, after)})


@require_safe
def earlier(request: HttpRequest, chat_id: int) -> HttpResponse:
    actor, before = actor_of(request), whole_number(request.GET.get("before", "0"), "event number")
    chat = selectors.get_chat(actor, chat_id)
    context = live_context(actor, chat) | {"transcript": transcript_before(chat, before)}
    return render(request, "chat/entries.html", context)


@require_safe
def card_page(request: HttpRequest, chat_id: int, card_id: int) -> HttpResponse:
    chat = selectors.get_chat(actor_of(request), chat_id)
    diffs = shown_diffs(selectors.get_card(chat, card_id).diff, colouring_deadline(), room=sys.maxsize)
    return render(request, "chat/changes.html", {"chat": chat, "diffs": diffs, "card_id": card_id})


@require_safe
def changes(request: HttpRequest, chat_id: int) -> HttpResponse:
    actor = actor_of(request)
    return render(request, "chat/changes.html", changes_context(actor, selectors.get_chat(actor, chat_id)))
