"""Removes what dead workers left, and the environments that the cache has no room for."""

import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import datetime

from docker.errors import APIError

from sandbox import hardening
from sandbox.drivers.connection import Connection
from sandbox.drivers.sidecars import remove_container
from sandbox.drivers.volumes import Volumes
from sandbox.settings import SandboxSettings

# A worker may have started since the caller listed the live ones.
YOUNG_SECONDS = 60
# What a command made, and no worker, has no sign of life to go by. No job lasts this long.
OWNERLESS_SECONDS = 2 * 86_400
# A run holds its environment between containers too, when Docker does not know of it.
RECENT_SECONDS = 3600


class DockerHousekeeping:
    def __init__(self, connection: Connection, settings: SandboxSettings, volumes: Volumes) -> None:
        self._connection = connection
        self._settings = settings
        self._volumes = volumes
        self._started_at = time.time()

    def reap(self, live_workers: Collection[str]) -> None:
        for name in self._connection.unremoved.copy():
            remove_container(self._connection, name)
        ours = {"label": f"{hardening.INSTALLATION_LABEL}={self._settings.installation}"}
        with self._connection.api() as api:
            # Ages are all by the daemon's clock, which may not be ours.
            now = _seconds(api.info()["SystemTime"])
            containers, networks = api.containers(all=True, filters=ours), api.networks(filters=ours)

        def is_abandoned(labels: Mapping[str, str], created: float) -> bool:
            if not (worker := labels.get(hardening.WORKER_LABEL)):
                return now - created >= OWNERLESS_SECONDS
            if worker == self._settings.worker:
                # A worker that is started again may have its forerunner's name.
                return now - created >= time.time() - self._started_at + YOUNG_SECONDS
            return worker not in live_workers and now - created >= YOUNG_SECONDS

        for container in containers:
            if is_abandoned(container["Labels"], container["Created"]):
                remove_container(self._connection, container["Id"])
        for network in networks:
            if is_abandoned(network["Labels"], _seconds(network["Created"])):
                # Another worker's reaper may be at it too. What stays is tried again.
                with self._connection.api() as api, suppress(APIError):
                    api.remove_network(network["Id"])
        for volume in self._volumes.inventory().unpublished:
            if is_abandoned(volume["Labels"], _seconds(volume["CreatedAt"])):
                self._volumes.remove(volume["Name"])

    def collect(self) -> None:
        inventory = self._volumes.inventory()
        for stamp in inventory.stale_stamps:
            self._volumes.remove(stamp)
        excess_kb = sum(kept.size_kb for kept in inventory.kept) - self._settings.cache_mb * 1024
        for kept in sorted(inventory.kept, key=lambda kept: kept.used_at):
            if excess_kb <= 0 or time.time() - kept.used_at < RECENT_SECONDS:
                return
            if self._volumes.evict(kept):
                excess_kb -= kept.size_kb

    def runs_with_environments(self) -> set[str]:
        return {kept.run for kept in self._volumes.inventory().kept if kept.run}

    def forget_run(self, run: str) -> None:
        for kept in self._volumes.inventory().kept:
            if run and kept.run == run:
                self._volumes.evict(kept)


def _seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()
