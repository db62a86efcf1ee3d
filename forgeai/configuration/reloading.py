"""Keeps a running process's settings in step with its files."""

import os
import socket
import time
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from typing import Any

import structlog
from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from forgeai.config import CATALOG, Config, config_from
from forgeai.configuration.errors import ConfigError
from forgeai.configuration.sources import Sources, signature
from policy import UserError
from runs.audit import log as audit
from runs.audit.actors import Actor
from runs.options import Options, current_options
from runs.options.status import ConfigStatus, config_status, set_config_status
from runs.providers import preload_sdks

log = structlog.get_logger()

POLL_SECONDS = 1
CONFIGURATION = Actor(name="(configuration)", via="file")


class Reloader:
    def __init__(self, config: Config, process: str, on_change: Callable[[], None] = lambda: None) -> None:
        self.config, self.on_change = config, on_change
        self.name = f"{process} {socket.gethostname()}:{os.getpid()}"
        self.files = self.last_look = config.sources.files
        self.is_asked = False
        self.unrecorded: list[tuple[str, dict[str, Any]]] = []

    def ask(self) -> None:
        """For a signal handler, so it takes no lock."""
        self.is_asked = True

    def watch(self) -> None:
        while True:
            time.sleep(POLL_SECONDS)
            try:
                self.look()
            except Exception:
                log.exception("following the configuration failed, and will be tried again")
            finally:
                connection.close()

    def look(self) -> None:
        """A changed file is read once it has been still for a round, so as not to meet it half written."""
        now = {path: signature(path) for path in self.files}
        is_still, self.last_look = now == self.last_look, now
        if self.is_asked or (is_still and now != self.files):
            self.is_asked = False
            self.reload()
        if self.unrecorded:
            self.record()

    def reload(self) -> None:
        sources, before = Sources(CATALOG), config_status()
        try:
            config, waiting = self.read(sources)
        except UserError as error:
            problem = current_options().redactor.redact(" ".join(str(error).split("\n")))
            set_config_status(replace(before, problem=problem))
            log.error("configuration refused; the last good settings still apply", problem=problem)
            if problem != before.problem:
                self.unrecorded.append(("config.refused", {}))
            return
        finally:
            self.files = sources.files or self.files
        changed = changed_keys(self.config.sources.values, config.sources.values)
        self.apply(config)
        set_config_status(ConfigStatus(timezone.now(), needs_restart=tuple(waiting)))
        log.info("configuration reloaded", changed=", ".join(changed) or "nothing")
        if waiting:
            log.warning("these settings change only with a restart", keys=", ".join(waiting))
        if changed or before.problem or tuple(waiting) != before.needs_restart:
            self.unrecorded.append(("config.reloaded", {"changed": changed, "needs_restart": waiting}))

    def read(self, sources: Sources) -> tuple[Config, list[str]]:
        """The settings to go on with, and the keys of those that are left as they were."""
        sources.read(os.environ)
        running = self.config.sources
        for path, facts in sources.files.items():
            # This is what a full disk or a failed `command > file` leaves.
            if facts[:1] == (0,) and running.files.get(path, (0,))[:1] != (0,):
                raise ConfigError(f"{path} has become empty. Restore it, or restart ForgeAI to do without.")
        # Whatever would stop the next start is refused now.
        whole = config_from(sources)
        current_options().redactor.learn([*whole.secrets, *whole.variables.access_secrets])
        kept = {name: value for name, value in running.values.items() if not reloads(name)}
        values = kept | {name: value for name, value in sources.values.items() if reloads(name)}
        config = config_from(replace(sources, values=values))
        if not sources.keyless:
            config.variables.model_options.require_providers(config.endpoints)
            preload_sdks(config.endpoints)
        return config, changed_keys(values, sources.values)

    def apply(self, config: Config) -> None:
        old, variables = current_options(), config.variables
        same_name = [each.name for each in fields(Options) if reloads(f"FORGEAI_{each.name.upper()}")]
        changes: dict[str, Any] = {name: getattr(variables, name) for name in same_name} | {
            "model": config.model,
            "models": variables.model_options,
            "endpoints": config.endpoints,
            "forge_accounts": config.forge_accounts,
            "signer": config.signer,
            "run_budget": variables.run_budget,
            "secrets": tuple(dict.fromkeys([*old.secrets, *config.secrets])),
        }
        options = replace(old, **changes)
        # The log, the sandbox and the runs in flight hold this one, and it knows the new secrets by now.
        vars(options)["redactor"] = old.redactor
        settings.FORGEAI = options
        settings.FORGEAI_ACCESS = settings.FORGEAI_NOTICES = variables
        self.config = config

    def record(self) -> None:
        """What fails here, while the database is away, is tried again in the next round."""
        self.on_change()
        with transaction.atomic():
            for action, detail in self.unrecorded:
                audit.record(action, actor=CONFIGURATION, target=self.name, **detail)
        self.unrecorded.clear()


def reloads(variable: str) -> bool:
    setting = CATALOG.of_variable(variable)
    return bool(setting and setting.reloads)


def changed_keys(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    names = [name for name in {*old, *new} if old.get(name) != new.get(name)]
    return sorted({setting.key for name in names if (setting := CATALOG.of_variable(name))})
