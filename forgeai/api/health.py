"""Probes. They need no login, so they say no more than yes or no."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from runs.core.selectors import live_workers


@login_not_required
@require_safe
def alive(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


@login_not_required
@require_safe
def ready(request: HttpRequest) -> JsonResponse:
    try:
        checks = {"database": True, "worker": bool(live_workers())}
    except DatabaseError:
        checks = {"database": False, "worker": False}
    if all(checks.values()):
        return JsonResponse({"status": "ok", **checks})
    return JsonResponse({"status": "unavailable", **checks}, status=503)
