"""What every page knows: who is looking, and what the workers can do."""

from dataclasses import dataclass
from functools import cached_property

from django.db import Error as DatabaseError
from django.http import HttpRequest

from forgeai.accounts.middleware import actor_of
from runs.audit.actors import Actor, Role
from runs.core.model_defaults import ALL, Defaults, providers_of
from runs.core.models import Worker
from runs.core.selectors import live_workers
from runs.options import current_options
from runs.options.status import config_status
from runs.repos.models import ModelDefault


@dataclass
class Site:
    actor: Actor

    @property
    def is_admin(self) -> bool:
        return self.actor.is_at_least(Role.ADMIN)

    @property
    def may_start_runs(self) -> bool:
        return self.actor.is_at_least(Role.OPERATOR)

    @cached_property
    def workers(self) -> list[Worker]:
        try:
            return live_workers()
        except DatabaseError:
            # The page that reports a broken database asks too.
            return []

    @property
    def is_unsandboxed(self) -> bool:
        drivers = [current_options().sandbox_driver, *(worker.sandbox_driver for worker in self.workers)]
        return "process" in drivers

    @property
    def sandbox_problems(self) -> list[str]:
        return sorted({worker.sandbox_problem for worker in self.workers} - {""})

    @property
    def config_notices(self) -> list[str]:
        of_workers = [line for worker in self.workers for line in worker.config_problem.splitlines()]
        return list(dict.fromkeys([*config_status().notices, *of_workers])) if self.is_admin else []

    @cached_property
    def model(self) -> str:
        default = Defaults.as_workers_say(None, self.workers).in_effect(ALL) if self.workers else None
        return default.model if default else ""

    @property
    def lacks_model(self) -> bool:
        """With no worker up, nobody knows."""
        return bool(self.workers) and not self.model and not ModelDefault.objects.filter(role=ALL).exists()

    @property
    def providers(self) -> list[str]:
        return providers_of(self.workers)

    @property
    def forge_urls(self) -> list[str]:
        return sorted({url for worker in self.workers for url in worker.forge_urls})

    @property
    def local_roots(self) -> list[str]:
        return sorted({root for worker in self.workers for root in worker.local_repo_roots})


def site_context(request: HttpRequest) -> dict[str, Site]:
    # Not "site": Django's login view takes that name.
    return {"console": Site(actor_of(request))}
