"""Each job in a fresh, locked container: create, attach, start, wait, remove."""

from contextlib import closing, suppress
from functools import cached_property

from docker.errors import APIError

from sandbox import hardening
from sandbox.drivers import images
from sandbox.drivers.base import Clock, Exit, Image, Job, Streams
from sandbox.drivers.connection import Connection
from sandbox.drivers.container import Container
from sandbox.drivers.docker_surroundings import DockerSurroundings
from sandbox.drivers.sidecars import remove_container
from sandbox.drivers.volumes import Volumes
from sandbox.errors import SandboxUnavailableError
from sandbox.settings import ANY_IMAGE, ImageNeed, SandboxSettings
from sandbox.watch import Watch


class _OverfullError(Exception):
    pass


class DockerDriver:
    name = "docker"
    confined = True
    notes: tuple[str, ...] = ()

    def __init__(self, settings: SandboxSettings) -> None:
        self._settings = settings
        self._connection = Connection()
        self.stores = Volumes(self._connection, settings.installation, settings.worker)
        self.surroundings = DockerSurroundings(self._connection, settings, self.stores, self.ensure_image)
        self._containers: set[Container] = set()

    def describe(self) -> str:
        with self._connection.api() as api:
            return f"Docker {api.version()['Version']} answers."

    def find_image(self) -> Image | None:
        with self._connection.api() as api:
            return images.find_image(api, self._settings)

    def ensure_image(self, watch: Watch, need: ImageNeed = ANY_IMAGE) -> Image:
        with self._connection.api() as api:
            return images.ensure_image(api, self._settings, watch, need, self.run)

    def run(self, job: Job, streams: Streams) -> Exit:
        def tick(*, final: bool = False) -> None:
            streams.on_tick()
            if job.store_writable and self.surroundings.store_is_overfull(job, final=final):
                raise _OverfullError

        with closing(self.open(job)) as container:
            try:
                ended = container.exchange(streams, Clock(job.limits.seconds, tick))
                tick(final=ended)
            except _OverfullError:
                return Exit(None, store_overfull=True)
            return container.wait() if ended else Exit(None)

    def open(self, job: Job) -> Container:
        config = hardening.container_config(job, self._settings, daemon_cpus=self._daemon_cpus)
        container = Container(self._connection, self._containers)
        try:
            container.start(config, new_store=job.store_writable)
        except BaseException:
            container.close()
            raise
        return container

    def remove_leftovers(self, run: str) -> None:
        labels = hardening.labels(self._settings.installation, run)
        filters = {"label": [f"{k}={v}" for k, v in labels.items()]}
        with self._connection.api() as api:
            containers, networks = api.containers(all=True, filters=filters), api.networks(filters=filters)
        for container in containers:
            remove_container(self._connection, container["Id"])
        for network in networks:
            # What cannot go now is left for the reaper.
            with self._connection.api() as api, suppress(APIError):
                api.remove_network(network["Id"])
        self.stores.remove_unpublished(run)

    def close(self) -> None:
        for container in self._containers.copy():
            with suppress(SandboxUnavailableError):
                container.take_away()
        self._connection.close()

    @cached_property
    def _daemon_cpus(self) -> int:
        with self._connection.api() as api:
            return int(api.info()["NCPU"])
