"""A job's surroundings on Docker."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from sandbox.drivers.base import Image, Job
from sandbox.drivers.connection import Connection
from sandbox.drivers.fence import Fences
from sandbox.drivers.housekeeping import DockerHousekeeping
from sandbox.drivers.meters import Meter
from sandbox.drivers.services import Services
from sandbox.drivers.sidecars import Sidecars
from sandbox.drivers.surroundings import Access
from sandbox.drivers.volumes import Volumes
from sandbox.settings import ImageNeed, Limits, SandboxSettings, Service
from sandbox.watch import Watch


class DockerSurroundings:
    def __init__(
        self,
        connection: Connection,
        settings: SandboxSettings,
        volumes: Volumes,
        ensure_image: Callable[[Watch, ImageNeed], Image],
    ) -> None:
        self._connection = connection
        self._settings = settings
        self._meters = volumes.meters
        self._sidecars = Sidecars(connection)
        self._fences = Fences(connection, settings, self._sidecars, ensure_image)
        self._services = Services(settings, self._sidecars, ensure_image)
        self.housekeeping = DockerHousekeeping(connection, settings, volumes)

    def fence(self, *, run: str, limits: Limits, watch: Watch) -> AbstractContextManager[Access]:
        return self._fences.open(run=run, limits=limits, watch=watch)

    def services(
        self, services: Sequence[Service], *, run: str, limits: Limits, watch: Watch
    ) -> AbstractContextManager[Access]:
        return self._services.open(services, run=run, limits=limits, watch=watch)

    def store_is_overfull(self, job: Job, *, final: bool = False) -> bool:
        if job.store not in self._meters:
            self._meters[job.store] = Meter(self._sidecars, self._settings, job)
        return self._meters[job.store].is_overfull(final=final)

    def close(self) -> None:
        self._sidecars.close()
        self._connection.close()
