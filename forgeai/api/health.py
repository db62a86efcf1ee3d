"""Probes. They need no login, so they say no more than yes or no."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from forgeai.monitoring.probes import BROKER, Probe, ask
from runs.core.selectors import live_workers

WORKER = Probe("database", lambda: bool(live_workers()))


@login_not_required
@require_safe
def alive(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


@login_not_required
@require_safe
def ready(request: HttpRequest) -> JsonResponse:
    worker, broker = ask(WORKER, BROKER)
    checks = {"database": worker is not None, "broker": bool(broker), "worker": bool(worker)}
    if all(checks.values()):
        return JsonResponse({"status": "ok", **checks})
    return JsonResponse({"status": "unavailable", **checks}, status=503)
