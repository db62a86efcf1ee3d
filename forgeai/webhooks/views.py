"""Checks a delivery's signature, stores it and answers. A worker does the rest."""

import hashlib
import hmac
import json
import re
from typing import Any
from urllib.parse import parse_qs

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from runs.automation.triggers.deliveries import store_webhook
from runs.automation.triggers.hooks import NO_SECRET, secret_of
from runs.forges.records import text_at
from runs.metrics.recording import count_webhook
from runs.options import current_options
from runs.repos.models import Repository

SIGNATURES = {
    "github": ("X-Hub-Signature-256",),
    "forgejo": ("X-Forgejo-Signature", "X-Gitea-Signature"),
}
EVENTS = ("X-Forgejo-Event", "X-Gitea-Event", "X-GitHub-Event")


@login_not_required
@csrf_exempt
@require_POST
def receive(request: HttpRequest, kind: str) -> JsonResponse:
    event = first_header(request, EVENTS)
    status, outcome, detail = take(request, kind, event)
    count_webhook(kind, event, outcome)
    return JsonResponse({"detail": detail}, status=status)


def take(request: HttpRequest, kind: str, event: str) -> tuple[int, str, str]:
    if not current_options().webhook_secret:
        return 403, "refused", NO_SECRET
    try:
        body = request.body
    except RequestDataTooBig:
        return 413, "refused", f"The limit for a delivery is {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes."
    repositories, secret = Repository.objects.filter(kind=kind), current_options().webhook_secret
    # A hook that ForgeAI installed has a secret of its own, which speaks for that repository alone.
    if re.fullmatch("[0-9]{1,9}", number := request.GET.get("repository", "")):
        repositories, secret = repositories.filter(pk=number), secret_of(int(number))
    if not is_signed(body, first_header(request, SIGNATURES[kind]), secret):
        return 401, "bad_signature", "The signature is missing or wrong. Install the webhook again."
    if not isinstance(payload := payload_of(body), dict):
        return 400, "invalid", "The body is not a JSON object."
    if (repository := named_in(payload, list(repositories))) is None:
        return 202, "ignored", "That repository is not connected, or this is not its webhook."
    if store_webhook(repository, event, payload, hashlib.sha256(body).hexdigest()):
        return 202, "accepted", "Stored."
    return 202, "duplicate", "This event has come before."


def first_header(request: HttpRequest, names: tuple[str, ...]) -> str:
    return next((request.headers[name] for name in names if name in request.headers), "")


def is_signed(body: bytes, signature: str, secret: str) -> bool:
    wanted = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return hmac.compare_digest(signature.removeprefix("sha256=").encode(errors="replace"), wanted.encode())


def payload_of(body: bytes) -> Any:
    try:
        # A hook made by hand on GitHub sends a form unless it is told otherwise.
        return json.loads(parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body)
    except (ValueError, KeyError, RecursionError):
        return None


def named_in(payload: Any, repositories: list[Repository]) -> Repository | None:
    """By name where that is enough, since a forge may know itself by another address than ForgeAI does."""
    name, url = (text_at(payload, "repository", part).lower() for part in ("full_name", "html_url"))
    named = [each for each in repositories if each.name.lower() == name]
    if len(named) > 1:
        named = [each for each in named if each.source.lower() == url]
    return named[0] if named else None
