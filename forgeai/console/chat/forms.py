"""What a person does on a chat's page."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import whole_number
from forgeai.console.chat.views import changes_context, page_context, shared_context
from forgeai.console.views.forms import REFUSALS, is_in_place, render_refusal, typed_budget
from policy import UserError
from runs.audit.actors import Role
from runs.budgets.caps import default_run_cap
from runs.chat import actions
from runs.chat.models import Chat
from runs.chat.selectors import get_chat, own_chats
from runs.core.permissions import require_role
from runs.core.selectors import get_repository, visible_repositories

LINES = re.compile(r"([0-9]{1,8})-([0-9]{1,8})")


def typed_settings(form: QueryDict) -> dict[str, Any]:
    """Only those that the form holds, so that an old page changes no other."""
    settings: dict[str, Any] = {name: form[name] for name in ("mode", "model", "agent") if name in form}
    if "auto_apply" in form:
        settings["auto_apply"] = form["auto_apply"] == "on"
    if (turns := form.get("turns_resent")) is not None:
        if not re.fullmatch("[0-9]{1,9}", turns):
            raise UserError("The number of turns to send again must be a whole number.")
        settings["turns_resent"] = int(turns)
    return settings


def send(request: HttpRequest, chat_id: int) -> None:
    path, lines = request.POST.get("path"), LINES.fullmatch(request.POST.get("lines", ""))
    first, last = (int(lines[1]), int(lines[2])) if lines else (None, None)
    file = actions.OpenFile(path, first, last) if path else None
    text = request.POST.get("text", "").replace("\r\n", "\n")
    actions.send_message(chat_id, text, open_file=file, actor=actor_of(request))


def change_settings(request: HttpRequest, chat_id: int) -> None:
    settings = typed_settings(request.POST)
    actions.change_settings(chat_id, title=request.POST.get("title"), **settings, actor=actor_of(request))


CHAT_DEEDS: dict[str, Callable[..., object]] = {
    "send": send,
    "settings": change_settings,
    "stop": lambda request, chat_id: actions.stop(chat_id, actor=actor_of(request)),
    "compact": lambda request, chat_id: actions.compact(chat_id, actor=actor_of(request)),
    "close": lambda request, chat_id: actions.close_chat(chat_id, actor=actor_of(request)),
    "resume": lambda request, chat_id: actions.resume(
        chat_id, max_cost_usd=typed_budget(request), actor=actor_of(request)
    ),
}
CARD_DEEDS: dict[str, Callable[..., object]] = {
    "apply": lambda request, **card: actions.apply_card(**card, actor=actor_of(request)),
    "undo": lambda request, **card: actions.undo_card(**card, actor=actor_of(request)),
    "skip": lambda request, **card: actions.skip_card(
        **card, comment=request.POST.get("comment", ""), actor=actor_of(request)
    ),
}


@require_POST
def act(request: HttpRequest, deed: Callable[..., object], chat_id: int, **card: int) -> HttpResponse:
    try:
        deed(request, chat_id=chat_id, **card)
    except REFUSALS as error:
        actor = actor_of(request)
        context = {} if is_in_place(request) else page_context(actor, get_chat(actor, chat_id))
        return render_refusal(request, "chat/page.html", context, error)
    return HttpResponse(status=204) if is_in_place(request) else redirect("chat", chat_id)


@require_POST
def propose(request: HttpRequest, chat_id: int) -> HttpResponse:
    actor, form = actor_of(request), request.POST
    try:
        run = actions.propose(
            chat_id, title=form.get("title", ""), description=form.get("description", ""), actor=actor
        )
    except REFUSALS as error:
        context = changes_context(actor, get_chat(actor, chat_id))
        return render_refusal(request, "chat/changes.html", context, error)
    return redirect("run", run.pk)


@require_http_methods(["GET", "HEAD", "POST"])
def new_chat(request: HttpRequest) -> HttpResponse:
    """No chat is stored before its first message."""
    actor, form = actor_of(request), request.POST if request.method == "POST" else request.GET
    require_role(actor, Role.OPERATOR, "chat")
    repositories, latest = visible_repositories(actor).order_by("name"), own_chats(actor).first()
    if chosen := form.get("repo_id"):
        repository = get_repository(actor, whole_number(chosen, "repository"))
    elif likely := (latest.run.repository if latest else repositories.first()):
        repository = likely
    else:
        return redirect("chats")
    base = form.get("base", "").strip()
    context = shared_context(actor, Chat(mode=latest.mode if latest else Chat.Mode.CHAT), repository.pk) | {
        "repositories": repositories,
        "repository": repository,
        "base": base,
        "may_act": True,
        "default_budget": f"{default_run_cap().normalize():f}",
        "files_url": f"{reverse('repository-files', args=[repository.pk])}?{urlencode({'branch': base})}",
    }
    if request.method != "POST":
        return render(request, "chat/page.html", context)
    try:
        with transaction.atomic():
            settings, cap = typed_settings(form), typed_budget(request)
            chat = actions.start_chat(repository.pk, base=base, max_cost_usd=cap, **settings, actor=actor)
            send(request, chat.pk)
    except REFUSALS as error:
        return render_refusal(request, "chat/page.html", context, error)
    if is_in_place(request):
        return HttpResponse(status=201, headers={"Location": reverse("chat", args=[chat.pk])})
    return redirect("chat", chat.pk)
