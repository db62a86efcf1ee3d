"""`/metrics`. Any web process gives the same answer, since all of it is read from the database."""

from collections.abc import Iterator
from secrets import compare_digest

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, InfoMetricFamily, Metric
from prometheus_client.registry import Collector

from forgeai.accounts.credentials import digest_of, find_token
from forgeai.accounts.middleware import actor_of, token_refusal, unauthorized
from forgeai.api.errors import json_error
from runs.audit.actors import Role
from runs.core.models import Run, Worker
from runs.core.schedulers import live_schedulers
from runs.core.selectors import live_workers
from runs.core.states import ACTIVE, State
from runs.core.workload import queue_of, runs_by_state
from runs.metrics.exposition import stored_metrics
from runs.options.version import installed_version

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    try:
        return refusal_of(request) or HttpResponse(generate_latest(Everything()), content_type=CONTENT_TYPE)
    except DatabaseError:
        return json_error("The database does not answer. /readyz tells when it is back.", 503)


def refusal_of(request: HttpRequest) -> HttpResponse | None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    given = secret.strip() if scheme.lower() == "bearer" else ""
    wanted = settings.FORGEAI_ACCESS.metrics_token.get_secret_value()
    if wanted and compare_digest(digest_of(given), digest_of(wanted)):
        return None
    if not given or not find_token(given) or token_refusal(request, given):
        return unauthorized(
            "Send `Authorization: Bearer TOKEN`, with FORGEAI_METRICS_TOKEN or an admin's API token."
        )
    if not actor_of(request).is_at_least(Role.ADMIN):
        return json_error("Metrics take FORGEAI_METRICS_TOKEN, or an API token with the admin scope.", 403)
    return None


class Everything(Collector):
    def collect(self) -> Iterator[Metric]:
        yield InfoMetricFamily(
            "forgeai_build", "The web process's version.", {"version": installed_version()}
        )
        yield from stored_metrics(
            {"state": State.values, "stage": [state.value for state in ACTIVE - {State.QUEUED}]}
        )
        runs = Run.objects.exclude(kind=Run.Kind.CHAT)
        yield by_label("forgeai_runs", "Runs in each state.", "state", runs_by_state(runs))
        queue = queue_of(Run.objects.all())
        yield GaugeMetricFamily("forgeai_queue_depth", "Runs that wait for a worker.", queue.depth)
        yield GaugeMetricFamily(
            "forgeai_queue_oldest_wait_seconds", "The longest of those waits.", queue.oldest_wait_seconds
        )
        yield from worker_metrics()


def worker_metrics() -> Iterator[Metric]:
    """Summed up: a worker's name changes at each start, so it is no label."""
    alive = live_workers()
    states = {"alive": len(alive), "dead": max(Worker.objects.count() - len(alive), 0)}
    yield by_label("forgeai_workers", "Workers. A dead one is forgotten after a day.", "state", states)
    problems = {
        "sandbox": sum(bool(worker.sandbox_problem) for worker in alive),
        "configuration": sum(bool(worker.config_problem) for worker in alive),
    }
    yield by_label("forgeai_worker_problems", "Live workers that report a problem.", "kind", problems)
    for name, words, value in (
        ("worker_threads", "Runs that live workers can hold.", sum(each.threads for each in alive)),
        ("sandbox_slots", "Live workers' sandbox slots.", sum(each.sandbox_slots for each in alive)),
        ("sandbox_slots_in_use", "Those in use.", sum(each.sandbox_slots_in_use for each in alive)),
        ("schedulers", "Live schedulers.", live_schedulers().count()),
    ):
        yield GaugeMetricFamily(f"forgeai_{name}", words, value)


def by_label(name: str, words: str, label: str, values: dict[str, int]) -> Metric:
    gauge = GaugeMetricFamily(name, words, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
