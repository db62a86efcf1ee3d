"""`/status`. Anybody who is logged in may ask; names of machines and problems are for admins."""

from dataclasses import asdict
from typing import Any

from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from forgeai.accounts.middleware import actor_of
from forgeai.backup import schema
from forgeai.monitoring.probes import BROKER, ask
from runs.audit.actors import Role
from runs.core.schedulers import live_schedulers
from runs.core.selectors import live_workers, visible_runs
from runs.core.workload import WorkerLoad, queue_of, runs_by_state, worker_loads
from runs.options import current_options
from runs.options.status import config_status
from runs.options.version import installed_version


@require_safe
def status(request: HttpRequest) -> JsonResponse:
    actor, alive, config = actor_of(request), live_workers(), config_status()
    runs = visible_runs(actor)
    parts: dict[str, dict[str, Any]] = {
        # The request's own login was read from it.
        "database": {"ok": True, "kind": connection.vendor},
        "broker": {"ok": bool(ask(BROKER)[0]), "kind": "redis" if current_options().redis_url else "files"},
        "schema": {"ok": schema_is_ours()},
        "workers": {
            "ok": bool(alive) and not any(worker.sandbox_problem for worker in alive),
            "alive": len(alive),
            "schedulers": live_schedulers().count(),
        },
        "configuration": {"ok": not config.notices and not any(worker.config_problem for worker in alive)},
    }
    if actor.is_at_least(Role.ADMIN):
        parts["workers"]["items"] = [facts_of(load) for load in worker_loads(actor)]
        parts["configuration"] |= asdict(config)
    return JsonResponse(
        {
            "status": "ok" if all(part["ok"] for part in parts.values()) else "degraded",
            "version": installed_version(),
            **parts,
            "queue": asdict(queue_of(runs)),
            "runs": runs_by_state(runs),
        }
    )


def schema_is_ours() -> bool:
    """False once somebody has migrated, or restored, under this process."""
    return not schema.unknown_among(schema.applied_migrations()) and not schema.pending()


def facts_of(load: WorkerLoad) -> dict[str, Any]:
    fields = (
        *("name", "version", "started_at", "seen_at", "threads", "sandbox_slots", "sandbox_slots_in_use"),
        *("providers", "sandbox_problem", "config_problem"),
    )
    facts = {name: getattr(load.worker, name) for name in fields}
    return facts | {"alive": load.is_alive, "runs": [run.pk for run in load.runs]}
